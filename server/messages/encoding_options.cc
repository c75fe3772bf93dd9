#include "server/messages/encoding_options.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "server/connectors/options.h"
#include "server/messages/flink_formats.h"

namespace freshet {
namespace {

constexpr const char* kUnitOption = "timestamp.unit";
constexpr const char* kHandlingOption = "timestamptz.handling.mode";
constexpr const char* kSchemaOption = "schema";
constexpr const char* kMessageOption = "message";
constexpr const char* kKeyMessageOption = "key.message";
constexpr const char* kRegistryOption = "schema.registry";
constexpr const char* kRegistryUser = "schema.registry.username";
constexpr const char* kRegistryPassword = "schema.registry.password";
constexpr const char* kRegistryCa = "schema.registry.ca_pem_path";
constexpr const char* kRegistryNaming = "schema.registry.name.strategy";
constexpr std::array kRegistryDetails = {kRegistryUser, kRegistryPassword, kRegistryCa,
                                         kRegistryNaming};

// In Feed::found, after the prefix of the value or the key.
constexpr const char* kFoundSchema = "schema";
constexpr const char* kFoundSchemaId = "schema.id";
constexpr const char* kFoundKeyPrefix = "key.";
std::string FoundReference(size_t number, std::string_view part) {
  return fmt::format("reference.{}.{}", number, part);
}

bool NeedsSchema(MessageEncoding encoding) {
  return encoding == MessageEncoding::kAvro || encoding == MessageEncoding::kProtobuf;
}

bool MayBeRegistered(MessageEncoding encoding) {
  return NeedsSchema(encoding) || encoding == MessageEncoding::kJson;
}

Options OptionsAfter(std::string_view prefix, const Options& options) {
  Options own;
  for (const auto& [name, value] : options) {
    if (name.starts_with(prefix)) own[name.substr(prefix.size())] = value;
  }
  return own;
}

// A source has one registry, which ENCODE names for keys too.
std::vector<std::string> KnownEncodeOptions(MessageEncoding encoding, bool of_key) {
  std::vector<std::string> known;
  if (encoding != MessageEncoding::kBytes) known.emplace_back(kUnitOption);
  if (encoding == MessageEncoding::kJson) known.emplace_back(kHandlingOption);
  if (encoding == MessageEncoding::kCsv)
    known.insert(known.end(), {"delimiter", "quote", "null", "without_header"});
  if (NeedsSchema(encoding)) known.emplace_back(kSchemaOption);
  if (!MayBeRegistered(encoding)) return known;
  known.emplace_back(kMessageOption);
  if (of_key) return known;
  known.insert(known.end(), {kKeyMessageOption, kRegistryOption});
  known.insert(known.end(), kRegistryDetails.begin(), kRegistryDetails.end());
  return known;
}

std::optional<TimestampUnit> ReadUnit(const Options& options) {
  return ChoiceOption<TimestampUnit>(options, kUnitOption,
                                     {{"seconds", TimestampUnit::kSeconds},
                                      {"millis", TimestampUnit::kMillis},
                                      {"micros", TimestampUnit::kMicros}});
}

// RisingWave's way to give the unit. Its two modes for text need none, as both are always read.
std::optional<TimestampUnit> ReadHandlingMode(const Options& options) {
  enum class Mode : uint8_t { kMicro, kMilli, kText, kGuess };
  const std::optional<Mode> mode = ChoiceOption<Mode>(options, kHandlingOption,
                                                      {{"micro", Mode::kMicro},
                                                       {"milli", Mode::kMilli},
                                                       {"utc_string", Mode::kText},
                                                       {"utc_without_suffix", Mode::kText},
                                                       {"guess_number_unit", Mode::kGuess}});
  if (mode == Mode::kGuess) {
    throw SqlError(SqlState::kFeatureNotSupported, "cannot guess a timestamp's unit from its size")
        .WithHint("Set timestamp.unit to 'seconds', 'millis' or 'micros' instead.");
  }
  if (!mode || mode == Mode::kText) return std::nullopt;
  if (options.contains(kUnitOption))
    throw InvalidOption(
        fmt::format("cannot set both \"{}\" and \"{}\"", kUnitOption, kHandlingOption));
  return mode == Mode::kMicro ? TimestampUnit::kMicros : TimestampUnit::kMillis;
}

char ReadCsvCharacter(const Options& options, const std::string& name, char otherwise) {
  const std::optional<std::string> text = TextOption(options, name);
  if (!text) return otherwise;
  if (*text == "\\t") return '\t';
  if (text->size() == 1 && *text != "\n" && *text != "\r") return text->front();
  throw InvalidOptionValue(name, *text).WithHint("Give one ASCII character, or '\\t' for a tab.");
}

void ReadCsvDialect(const Options& options, EncodingOptions& parsed) {
  parsed.delimiter = ReadCsvCharacter(options, "delimiter", parsed.delimiter);
  parsed.quote = ReadCsvCharacter(options, "quote", parsed.quote);
  parsed.null_text = TextOption(options, "null").value_or("");
  parsed.without_header = BooleanOption(options, "without_header");
  if (parsed.delimiter == parsed.quote)
    throw InvalidOption("options \"delimiter\" and \"quote\" must differ");
  const std::string special = {parsed.delimiter, parsed.quote, '\r', '\n'};
  if (parsed.null_text.find_first_of(special) != std::string::npos) {
    throw InvalidOptionValue("null", parsed.null_text)
        .WithDetail("It cannot hold the delimiter, the quote or a line break.");
  }
}

EncodingOptions ReadEncoding(MessageEncoding encoding, const Options& options, bool of_key) {
  if (NeedsSchema(encoding) && options.contains("schema.location")) {
    throw SqlError(SqlState::kFeatureNotSupported, "option \"schema.location\" is not supported")
        .WithHint("Give the schema's text as \"schema\", or a registry as \"schema.registry\".");
  }
  RefuseUnknownOptions(options, KnownEncodeOptions(encoding, of_key));
  EncodingOptions parsed{.encoding = encoding,
                         .timestamp_unit = ReadUnit(options),
                         .schema = TextOption(options, kSchemaOption),
                         .message = TextOption(options, kMessageOption).value_or("")};
  if (const std::optional<TimestampUnit> unit = ReadHandlingMode(options))
    parsed.timestamp_unit = unit;
  if (encoding == MessageEncoding::kCsv) ReadCsvDialect(options, parsed);
  return parsed;
}

std::optional<RegistryOptions> ReadRegistry(const Options& options) {
  const auto needs = [&](const char* name, const char* other) {
    if (options.contains(name) && !options.contains(other))
      throw InvalidOption(fmt::format("option \"{}\" needs \"{}\"", name, other));
  };
  for (const char* detail : kRegistryDetails) needs(detail, kRegistryOption);
  needs(kKeyMessageOption, kRegistryOption);
  needs(kRegistryPassword, kRegistryUser);
  if (!options.contains(kRegistryOption)) return std::nullopt;
  if (options.contains(kSchemaOption)) {
    throw InvalidOption(
        fmt::format("cannot set both \"{}\" and \"{}\"", kSchemaOption, kRegistryOption));
  }
  return RegistryOptions{.urls = options.at(kRegistryOption),
                         .user = TextOption(options, kRegistryUser).value_or(""),
                         .password = TextOption(options, kRegistryPassword).value_or(""),
                         .ca_file = TextOption(options, kRegistryCa).value_or("")};
}

SubjectNaming ReadNaming(const Options& options) {
  const SubjectNaming naming =
      ChoiceOption<SubjectNaming>(options, kRegistryNaming,
                                  {{"topic_name_strategy", SubjectNaming::kTopic},
                                   {"record_name_strategy", SubjectNaming::kRecord},
                                   {"topic_record_name_strategy", SubjectNaming::kTopicAndRecord}})
          .value_or(SubjectNaming::kTopic);
  if (naming != SubjectNaming::kTopic) RequiredOption(options, kMessageOption);
  return naming;
}

std::optional<RegisteredSchema> ReadDeclaredSchema(const Options& found) {
  if (!found.contains(kFoundSchema)) return std::nullopt;
  const int64_t id = IntegerOption(found, kFoundSchemaId, INT32_MIN, INT32_MAX).value_or(0);
  RegisteredSchema schema{.id = static_cast<int32_t>(id), .text = found.at(kFoundSchema)};
  for (size_t number = 0; found.contains(FoundReference(number, "name")); ++number) {
    schema.references.push_back(
        {found.at(FoundReference(number, "name")), found.at(FoundReference(number, "text"))});
  }
  return schema;
}

void StoreDeclaredSchema(const RegisteredSchema& schema, const std::string& prefix, Feed& feed) {
  feed.found[prefix + kFoundSchema] = schema.text;
  feed.found[prefix + kFoundSchemaId] = std::to_string(schema.id);
  for (size_t number = 0; number < schema.references.size(); ++number) {
    feed.found[prefix + FoundReference(number, "name")] = schema.references[number].name;
    feed.found[prefix + FoundReference(number, "text")] = schema.references[number].text;
  }
}

EncodingOptions ReadKeyEncoding(const Relation& source, const EncodingOptions& value) {
  if (source.feed.key_encoding) {
    EncodingOptions key = ReadEncoding(*source.feed.key_encoding,
                                       OptionsAfter(kKeyEncodePrefix, source.options), true);
    key.is_registered = value.is_registered && MayBeRegistered(key.encoding) && !key.schema;
    if (!key.timestamp_unit) key.timestamp_unit = value.timestamp_unit;
    return key;
  }
  if (value.encoding == MessageEncoding::kCsv) return value;
  return {.encoding = value.is_registered ? value.encoding : MessageEncoding::kJson,
          .timestamp_unit = value.timestamp_unit,
          .is_registered = value.is_registered};
}

void CheckHasSchema(const EncodingOptions& options, std::string_view clause) {
  if (!NeedsSchema(options.encoding) || options.schema || options.is_registered) return;
  throw InvalidOption(fmt::format("{} {} needs a schema", clause, EncodeName(options.encoding)))
      .WithHint("Give its text as \"schema\", or a registry as \"schema.registry\" of ENCODE.");
}

void CheckDebeziumOptions(const MessageOptions& options, const Options& written) {
  // It would be taken for the unit of `timestamp` columns, which is not what it speaks of.
  if (ReadHandlingMode(written)) {
    throw InvalidOptionValue(kHandlingOption, written.at(kHandlingOption))
        .WithDetail("Debezium sends a timestamptz as text.")
        .WithHint("For the unit of numbers, set timestamp.unit.");
  }
  const EncodingOptions& value = options.value;
  const bool is_avro = value.encoding == MessageEncoding::kAvro && value.is_registered;
  if (value.encoding != MessageEncoding::kJson && !is_avro) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "FORMAT DEBEZIUM needs ENCODE JSON, or ENCODE AVRO with \"schema.registry\"");
  }
  if (options.key.encoding != value.encoding || options.key.schema) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "FORMAT DEBEZIUM cannot read keys that are encoded otherwise than values");
  }
  if (is_avro && value.timestamp_unit) {
    throw InvalidOption(fmt::format("cannot set option \"{}\"", kUnitOption))
        .WithDetail("Debezium's Avro schemas state their units.");
  }
}

MessageOptions ReadMappedOptions(const Relation& relation, const Options& options) {
  MessageOptions parsed = ReadFlinkFormats(relation);
  parsed.registry = ReadRegistry(options);
  const auto settle = [&](EncodingOptions& part, const Options& found) {
    if (part.is_registered) part.declared = ReadDeclaredSchema(found);
  };
  settle(parsed.value, relation.feed.found);
  settle(parsed.key, OptionsAfter(kFoundKeyPrefix, relation.feed.found));
  return parsed;
}

}  // namespace

MessageOptions ParseMessageOptions(const Relation& source) {
  const Options options = OptionsAfter(kEncodePrefix, source.options);
  if (HasFlinkFormats(source)) return ReadMappedOptions(source, options);
  MessageOptions parsed{.value = ReadEncoding(source.feed.encoding, options, /*of_key=*/false),
                        .key_is_stated = source.feed.key_encoding.has_value(),
                        .registry = ReadRegistry(options),
                        .naming = ReadNaming(options)};
  EncodingOptions& value = parsed.value;
  value.is_registered = parsed.registry.has_value();
  if (value.is_registered) value.declared = ReadDeclaredSchema(source.feed.found);
  if (const std::optional<TimestampUnit> unit = ReadUnit(source.options)) {
    if (value.timestamp_unit)
      throw InvalidOption(fmt::format("option \"{}\" is given twice", kUnitOption));
    value.timestamp_unit = unit;
  }
  CheckHasSchema(value, "ENCODE");
  const bool names_nothing = value.encoding != MessageEncoding::kProtobuf && !value.is_registered;
  if (names_nothing && options.contains(kMessageOption))
    throw InvalidOption(fmt::format("option \"{}\" needs \"{}\"", kMessageOption, kRegistryOption));

  parsed.key = ReadKeyEncoding(source, value);
  parsed.key.declared = ReadDeclaredSchema(OptionsAfter(kFoundKeyPrefix, source.feed.found));
  if (parsed.key.message.empty())
    parsed.key.message = TextOption(options, kKeyMessageOption).value_or("");
  CheckHasSchema(parsed.key, "KEY ENCODE");
  if (source.feed.format == MessageFormat::kDebezium) CheckDebeziumOptions(parsed, options);
  return parsed;
}

SchemaLookup RegistryLookup(const MessageOptions& options, const CancelToken& cancel) {
  if (!options.registry) return {};
  return [registry = std::make_shared<SchemaRegistry>(*options.registry), &cancel](int32_t id) {
    return registry->ById(id, cancel);
  };
}

void DeclareSchema(const RegisteredSchema& schema, Feed& feed) {
  StoreDeclaredSchema(schema, "", feed);
}

void DeclareKeySchema(const RegisteredSchema& schema, Feed& feed) {
  StoreDeclaredSchema(schema, kFoundKeyPrefix, feed);
}

std::string SubjectOf(const MessageOptions& options, const EncodingOptions& part,
                      const std::string& topic, std::string_view suffix) {
  if (!part.subject.empty()) return part.subject;
  if (options.naming == SubjectNaming::kTopic) return fmt::format("{}-{}", topic, suffix);
  if (options.naming == SubjectNaming::kRecord || part.message.empty()) return part.message;
  return fmt::format("{}-{}", topic, part.message);
}

std::string_view EncodeName(MessageEncoding encoding) {
  constexpr std::array kNames = {"JSON", "CSV", "TEXT", "BYTES", "AVRO", "PROTOBUF"};
  return kNames.at(static_cast<size_t>(encoding));
}

}  // namespace freshet
