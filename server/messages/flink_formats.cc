#include "server/messages/flink_formats.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <charconv>
#include <utility>
#include <vector>

namespace freshet {
namespace {

// In Feed::found, which no statement can set.
constexpr const char* kFoundKeyColumns = "mapping.key.columns";
constexpr const char* kFoundKeyFieldPrefix = "mapping.key.prefix";
constexpr const char* kFoundOmitsKey = "mapping.value.omits.key";
constexpr const char* kFoundOnePartition = "mapping.one.partition";
constexpr const char* kFoundTimeZone = "mapping.time.zone";

constexpr const char* kSchemaInclude = "schema-include";

// The options after a prefix. It remembers which were asked for, so the others are unknown.
class FormatOptions {
 public:
  FormatOptions(const Options& options, std::string prefix)
      : options_(options), prefix_(std::move(prefix)) {}

  std::optional<std::string> Text(const char* name) { return TextOption(options_, Known(name)); }
  bool Flag(const char* name) { return BooleanOption(options_, Known(name)).value_or(false); }

  // Whether it is `second` rather than `first`, which is the default.
  bool IsSecond(const char* name, std::string_view first, std::string_view second) {
    return ChoiceOption<bool>(options_, Known(name), {{first, false}, {second, true}})
        .value_or(false);
  }

  // Java's \t and \u0001 stand for their characters.
  std::optional<char> Character(const char* name) {
    const std::optional<std::string> text = Text(name);
    if (!text) return std::nullopt;
    int code = -1;
    if (text->size() == 1) code = static_cast<uint8_t>(text->front());
    if (*text == "\\t") code = '\t';
    if (text->size() == 6 && text->starts_with("\\u")) {
      const char* end = text->data() + text->size();
      if (std::from_chars(text->data() + 2, end, code, 16).ptr != end) code = -1;
    }
    if (code > 0 && code < 0x80 && code != '\n' && code != '\r') return static_cast<char>(code);
    throw Invalid(name).WithHint("Give one ASCII character, or an escape such as '\\t'.");
  }

  SqlError Invalid(const char* name) const {
    return InvalidOptionValue(prefix_ + name, options_.at(prefix_ + name));
  }

  SqlError Conflict(const char* name, const char* other) const {
    return InvalidOption(
        fmt::format("cannot set both \"{0}{1}\" and \"{0}{2}\"", prefix_, name, other));
  }

  void RefuseOthers() const {
    Options own = options_;
    std::erase_if(own, [&](const auto& option) { return !option.first.starts_with(prefix_); });
    RefuseUnknownOptions(own, known_);
  }

 private:
  std::string Known(const char* name) { return known_.emplace_back(prefix_ + name); }

  const Options& options_;
  std::string prefix_;
  std::vector<std::string> known_;
};

JavaStyle ReadJsonFormat(FormatOptions& options, bool of_changes) {
  const JavaStyle style{
      .iso_timestamps = options.IsSecond("timestamp-format.standard", "sql", "iso-8601"),
      .forgives_values = options.Flag("ignore-parse-errors"),
      .requires_fields = !of_changes && options.Flag("fail-on-missing-field"),
      .strips_decimals = !options.Flag("encode.decimal-as-plain-number"),
      .omits_nulls = options.Flag("encode.ignore-null-fields")};
  if (style.forgives_values && style.requires_fields)
    throw options.Conflict("fail-on-missing-field", "ignore-parse-errors");
  options.Flag(of_changes ? kSchemaInclude : "decode.json-parser.enabled");

  // No map has a NULL key here.
  options.Text("map-null-key.mode");
  options.Text("map-null-key.literal");
  return style;
}

void ReadCsvFormat(FormatOptions& options, EncodingOptions& parsed) {
  JavaCsvOptions& csv = parsed.java_csv;
  csv.delimiter = options.Character("field-delimiter").value_or(csv.delimiter);
  const std::optional<char> quote = options.Character("quote-character");
  if (quote) csv.quote = quote;
  if (options.Flag("disable-quote-character")) {
    if (quote) throw options.Conflict("quote-character", "disable-quote-character");
    csv.quote.reset();
  }
  csv.escape = options.Character("escape-character");
  if (csv.delimiter == csv.quote || csv.delimiter == csv.escape)
    throw InvalidOption("the delimiter of CSV must differ from its quote and its escape");
  csv.part_delimiter = options.Text("array-element-delimiter").value_or(csv.part_delimiter);
  if (csv.part_delimiter.empty()) throw options.Invalid("array-element-delimiter");
  csv.null = options.Text("null-literal");
  csv.allows_comments = options.Flag("allow-comments");
  parsed.java = {.forgives_values = options.Flag("ignore-parse-errors"),
                 .short_dates = true,
                 .strips_decimals = options.Flag("write-bigdecimal-in-scientific-notation")};
}

void ReadRawFormat(FormatOptions& options, EncodingOptions& parsed) {
  options.IsSecond("charset", "utf-8", "utf8");
  if (options.IsSecond("endianness", "big-endian", "little-endian"))
    parsed.byte_order = std::endian::little;
}

void ReadAvroFormat(FormatOptions& options, EncodingOptions& parsed) {
  parsed.schema = options.Text(kAvroSchemaOption);
  parsed.is_registered = options.Flag(kAvroFramedOption);
  parsed.subject = options.Text("subject").value_or("");
}

RecordMapping ReadRecordMapping(const Relation& relation) {
  const Options& found = relation.feed.found;
  const std::string wraps = fmt::format("{}{}", kEncodePrefix, kSchemaInclude);
  RecordMapping mapping{
      .key_prefix = found.at(kFoundKeyFieldPrefix),
      .value_omits_key = found.contains(kFoundOmitsKey),
      .events_have_schemas = BooleanOption(relation.options, wraps).value_or(false),
      .fills_one_partition = found.contains(kFoundOnePartition),
      .time_zone = found.at(kFoundTimeZone)};
  for (const auto number : absl::StrSplit(found.at(kFoundKeyColumns), ',', absl::SkipEmpty()))
    mapping.key_columns.push_back(static_cast<uint32_t>(std::stoul(std::string(number))));
  return mapping;
}

}  // namespace

EncodingOptions ReadFlinkFormat(MessageEncoding encoding, bool of_changes, const Options& options,
                                const std::string& prefix) {
  FormatOptions own(options, prefix);
  EncodingOptions parsed{.encoding = encoding, .java = JavaStyle()};
  if (encoding == MessageEncoding::kJson) parsed.java = ReadJsonFormat(own, of_changes);
  if (encoding == MessageEncoding::kCsv) ReadCsvFormat(own, parsed);
  if (encoding == MessageEncoding::kBytes) ReadRawFormat(own, parsed);
  if (encoding == MessageEncoding::kAvro) ReadAvroFormat(own, parsed);
  own.RefuseOthers();
  return parsed;
}

void StoreRecordMapping(const RecordMapping& mapping, Relation& relation) {
  Options& found = relation.feed.found;
  found[kFoundKeyColumns] = absl::StrJoin(mapping.key_columns, ",");
  found[kFoundKeyFieldPrefix] = mapping.key_prefix;
  found[kFoundTimeZone] = mapping.time_zone;
  if (mapping.value_omits_key) found[kFoundOmitsKey] = "true";
  if (mapping.fills_one_partition) found[kFoundOnePartition] = "true";
}

bool HasFlinkFormats(const Relation& relation) {
  return relation.feed.found.contains(kFoundKeyColumns);
}

MessageOptions ReadFlinkFormats(const Relation& relation) {
  const Feed& feed = relation.feed;
  Options options = relation.options;
  std::erase_if(options, [](const auto& option) {
    return option.first.starts_with(std::string(kEncodePrefix) + "schema.registry");
  });
  MessageOptions parsed{
      .value = ReadFlinkFormat(feed.encoding, feed.format == MessageFormat::kDebezium, options,
                               std::string(kEncodePrefix)),
      .key_is_stated = feed.key_encoding.has_value(),
      .mapping = ReadRecordMapping(relation)};
  if (feed.key_encoding) {
    parsed.key = ReadFlinkFormat(*feed.key_encoding, /*of_changes=*/false, options,
                                 std::string(kKeyEncodePrefix));
  }
  return parsed;
}

}  // namespace freshet
