#include "server/files/file_options.h"

#include <fmt/core.h>

#include "server/connectors/options.h"
#include "server/messages/column_roles.h"
#include "server/messages/encoding_options.h"
#include "wire/copy/likely_cause.h"
#include "wire/copy/transcoder.h"

namespace freshet {
namespace {

void CheckFileFormat(const Feed& feed, const MessageOptions& options) {
  if (feed.format != MessageFormat::kPlain || feed.key_encoding) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "files have no keys, and can be read only with FORMAT PLAIN")
        .WithHint("In a table with a primary key, a record replaces the row that has its key.");
  }
  if (feed.encoding != MessageEncoding::kJson && feed.encoding != MessageEncoding::kCsv &&
      feed.encoding != MessageEncoding::kText) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("ENCODE {} is not supported for files", EncodeName(feed.encoding)))
        .WithHint("Files can be JSON, CSV or TEXT.");
  }
  if (options.registry)
    throw SqlError(SqlState::kFeatureNotSupported, "files cannot use a schema registry");
}

std::string ReadCharacterSet(const Options& options) {
  const std::string written = TextOption(options, "encoding").value_or("UTF8");
  const std::string name = FoldedName(written);
  if (name == "utf16" || name == "utf16le") return "UTF-16LE";
  if (name == "utf16be") return "UTF-16BE";
  const std::string windows = name.starts_with("cp") ? "win" + name.substr(2) : name;
  for (const std::string& spelling : {name, windows}) {
    if (const std::optional<std::string_view> known = FindEncoding(spelling))
      return std::string(*known);
  }
  throw InvalidOptionValue("encoding", written)
      .WithHint("Give a name such as 'UTF8', 'WIN1252', 'LATIN1' or 'UTF-16LE'.");
}

}  // namespace

FileOptions ParseFileOptions(const Relation& source) {
  const Options own = ConnectorOptions(source.options);
  for (const char* name : {"delimiter", "quote", "null", "without_header"}) {
    if (!own.contains(name)) continue;
    throw InvalidOption(fmt::format("unknown option \"{}\"", name))
        .WithHint(fmt::format("It is an option of the encoding: ENCODE CSV ({} = ...).", name));
  }
  RefuseUnknownOptions(
      own, std::vector<std::string>{"connector", "path", "encoding", "timestamp.unit", "all_rows"});
  const MessageOptions message = ParseMessageOptions(source);
  if (!message.mapping) CheckFileFormat(source.feed, message);

  const EncodingOptions& value = message.value;
  FileOptions options{
      .path = RequiredOption(own, "path"),
      .character_set = ReadCharacterSet(own),
      .encoding = source.feed.encoding,
      .unit = value.timestamp_unit,
      .csv = {.delimiter = value.delimiter, .quote = value.quote, .null = value.null_text},
      .delimiter_is_stated = source.options.contains(std::string(kEncodePrefix) + "delimiter"),
      .header_is_stated = value.without_header.has_value(),
      .all_rows = BooleanOption(own, "all_rows").value_or(false)};
  options.has_header = options.is_csv() && !value.without_header.value_or(false);
  if (message.mapping) {
    // A table of Flink's says exactly how its files are written, and they have no header.
    options.csv = {.delimiter = value.java_csv.delimiter,
                   .quote = value.java_csv.quote.value_or('\0')};
    options.delimiter_is_stated = options.header_is_stated = options.is_stated_whole = true;
    options.has_header = false;
  }
  if (options.path.empty()) throw InvalidOptionValue("path", "");
  return options;
}

FileOptions ParseFileOptionsAndFields(const Relation& source) {
  FileOptions options = ParseFileOptions(source);
  options.fields = ColumnRoles(source, {}, ParseMessageOptions(source).mapping).value.fields;
  return options;
}

}  // namespace freshet
