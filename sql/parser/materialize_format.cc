#include "sql/parser/materialize_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sql/parser/errors.h"
#include "sql/parser/materialize_options.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/spelling.h"

namespace freshet::materialize {
namespace {

constexpr size_t kMaxCsvColumns = 1600;  // Those of a table.

constexpr Equivalent kRecordNames[] = {{"avro key fullname", "key.message"},
                                       {"avro value fullname", "message"}};

struct Format {
  bool is(std::string_view word) const { return encoding.name.text == word; }
  bool has_schema() const { return is("avro") || is("protobuf"); }
  size_t position() const { return encoding.name.position; }

  ast::Encoding encoding;
  std::optional<ast::ConnectorOption> registry;
  ConnectorOptions record_names;
  size_t csv_columns = 0;
};

struct Formats {
  Format value;
  std::optional<Format> key;  // Unless it is the value's.
};

void ParseRegistry(TokenStream& in, Format& format) {
  format.registry = ParseConnectionName(in);
  if (in.At("(")) {
    ParseOptionList(in, "a schema registry",
                    [&] { return AcceptEquivalent(in, kRecordNames, format.record_names); });
  }
  while (in.AcceptAny({"key strategy", "value strategy"})) {
    if (!in.Accept("latest")) throw NotSupported("any STRATEGY but LATEST", in.position());
  }
}

void ParseInlineAvro(TokenStream& in, Format& format) {
  const Token& schema = in.Expect(TokenKind::kString);
  format.encoding.options.push_back(MakeOption("schema", schema.text, schema.position));
  bool is_framed = true;
  if (in.At("(")) {
    ParseOptionList(in, "an Avro schema", [&] {
      if (!AcceptOption(in, "confluent wire format")) return false;
      is_framed = ParseOptionText(in) != "false";
      return true;
    });
  }
  if (!is_framed) return;
  throw NotSupported("an inline Avro schema for messages in Confluent's format", schema.position)
      .WithHint("Use their registry, or add (CONFLUENT WIRE FORMAT = false) if they have none.");
}

void ParseInlineProtobuf(TokenStream& in, Format& format) {
  const Token& message = in.Expect(TokenKind::kString);
  in.Expect("using schema");
  const Token& schema = in.Expect(TokenKind::kString);
  if (schema.text.starts_with("\\x")) {
    throw NotSupported("a compiled Protobuf schema", schema.position)
        .WithHint("Give the text of the .proto file.");
  }
  const std::string name = message.text.substr(message.text.starts_with('.') ? 1 : 0);
  format.encoding.options = {MakeOption("message", name, message.position),
                             MakeOption("schema", schema.text, schema.position)};
}

void ParseCsvShape(TokenStream& in, Format& format) {
  in.Refuse("with header", "a header of CSV in a topic");
  in.Expect("with");
  const Token& count = in.Expect(TokenKind::kInteger);
  std::from_chars(count.text.data(), count.text.data() + count.text.size(), format.csv_columns);
  if (format.csv_columns == 0 || format.csv_columns > kMaxCsvColumns) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("CSV must have from 1 to {} columns", kMaxCsvColumns))
        .At(count.position);
  }
  in.Expect("columns");
  if (!in.Accept("delimited by")) return;
  const Token& delimiter = in.Expect(TokenKind::kString);
  format.encoding.options.push_back(MakeOption("delimiter", delimiter.text, delimiter.position));
}

Format ParseFormat(TokenStream& in) {
  Format format{{ParseLabel(in)}};
  if (format.has_schema() && in.Accept("using confluent schema registry")) {
    ParseRegistry(in, format);
  } else if (format.is("avro") && in.Accept("using schema")) {
    ParseInlineAvro(in, format);
  } else if (format.is("protobuf") && in.Accept("message")) {
    ParseInlineProtobuf(in, format);
  } else if (format.is("csv")) {
    ParseCsvShape(in, format);
  } else if (format.has_schema()) {
    in.RefuseAny({"using aws glue"});
    throw in.SyntaxError().WithHint("Add USING CONFLUENT SCHEMA REGISTRY CONNECTION name.");
  } else if (!format.is("json") && !format.is("text") && !format.is("bytes")) {
    throw NotSupported("FORMAT " + FoldToUpper(format.encoding.name.text), format.position())
        .WithHint("The formats are JSON, TEXT, BYTES, CSV, AVRO and PROTOBUF.");
  }
  in.Refuse("array", "FORMAT JSON ARRAY");
  return format;
}

Formats ParseFormats(TokenStream& in) {
  if (!in.Accept("key format")) {
    in.Expect("format");
    return {ParseFormat(in)};
  }
  Format key = ParseFormat(in);
  in.Expect("value format");
  Format value = ParseFormat(in);
  std::ranges::move(key.record_names, std::back_inserter(value.record_names));
  return {std::move(value), std::move(key)};
}

ast::Encoding EncodingOfValue(const Format& value) {
  ast::Encoding encoding = value.encoding;
  if (value.registry) encoding.options.push_back(*value.registry);
  std::ranges::copy(value.record_names, std::back_inserter(encoding.options));
  return encoding;
}

// Our ENCODE names the one registry, for keys too.
ast::Encoding EncodingOfKey(const Format& key, const Format& value) {
  if (!key.registry) return key.encoding;
  const auto spelling = [](const Format& format) {
    return std::pair(format.registry->reference->schema, format.registry->reference->name);
  };
  if (value.registry && spelling(key) == spelling(value)) return key.encoding;
  throw NotSupported("a schema registry for keys that is not that of the values", key.position());
}

ast::TypeName BuiltInType(std::string name, size_t position) {
  return {.name = {.schema = "pg_catalog", .name = std::move(name), .position = position}};
}

// JSON, TEXT and BYTES make one column of a whole key or value.
ast::TypeName TypeOfWhole(const Format& format) {
  if (format.is("json")) return BuiltInType("jsonb", format.position());
  return BuiltInType(format.is("text") ? "text" : "bytea", format.position());
}

ast::Encoding EncodingOfWhole(const Format& format) {
  return {{format.is("bytes") ? "bytes" : "text", format.position()}};
}

void DefineValue(const Format& value, ast::FeedDefinition& feed) {
  const size_t position = value.position();
  if (!value.has_schema() && !value.is("csv")) {
    feed.encoding = EncodingOfWhole(value);
    feed.columns.push_back({{value.is("text") ? "text" : "data", position}, TypeOfWhole(value)});
    return;
  }
  feed.encoding = EncodingOfValue(value);
  for (size_t number = 1; number <= value.csv_columns; ++number) {
    feed.columns.push_back(
        {{fmt::format("column{}", number), position}, BuiltInType("text", position)});
  }
}

ast::Included ParseInclusion(TokenStream& in) {
  if (!in.AtAny({"key", "partition", "offset", "timestamp", "headers", "header"}))
    throw in.SyntaxError();
  ast::Included included{ParseLabel(in)};
  const ast::Name part = included.part;
  if (part.text == "header") {
    included.header = in.Expect(TokenKind::kString).text;
    in.Expect("as");
    included.name = ParseLabel(in);
    included.type = BuiltInType(in.Accept("bytes") ? "bytea" : "text", part.position);
    return included;
  }
  included.name = in.Accept("as") ? ParseLabel(in) : part;
  if (part.text == "headers") included.part.text = "header";
  if (part.text == "timestamp") included.type = BuiltInType("timestamp", part.position);
  return included;
}

// Returns the key's inclusion, and adds the others.
std::optional<ast::Included> ParseInclusions(TokenStream& in, ast::FeedDefinition& feed) {
  std::optional<ast::Included> key;
  if (!in.Accept("include")) return key;
  do {
    const size_t position = in.position();
    if (in.At("key")) {
      SetOnce(key, ParseInclusion(in), position);
    } else {
      feed.included.push_back(ParseInclusion(in));
    }
  } while (in.Accept(",") && !in.At("envelope"));
  return key;
}

ast::Name ParseEnvelope(TokenStream& in) {
  if (!in.Accept("envelope") || in.Accept("none")) return {"plain", in.position()};
  if (!in.AtAny({"upsert", "debezium"})) {
    throw NotSupported("this ENVELOPE", in.position())
        .WithHint("The envelopes are NONE, UPSERT and DEBEZIUM.");
  }
  ast::Name envelope = ParseLabel(in);
  if (in.At("(")) ParseOptionList(in, "an envelope", [] { return false; });
  return envelope;
}

void IncludeWholeKey(const Format& key, ast::Included included, ast::FeedDefinition& feed) {
  included.type = TypeOfWhole(key);
  included.leads = true;
  feed.key_encoding = EncodingOfWhole(key);
  feed.included.insert(feed.included.begin(), std::move(included));
}

void DefineKey(const Formats& formats, std::optional<ast::Included> included,
               ast::FeedDefinition& feed) {
  const Format& key = formats.key ? *formats.key : formats.value;
  const std::string& envelope = feed.format->text;
  if (envelope == "plain" && !included) return;
  if (key.is("csv")) throw NotSupported("a key in CSV", key.position());
  if (!key.has_schema()) {
    if (envelope == "debezium") throw NotSupported("such a key with DEBEZIUM", key.position());
    const ast::Name usual{"key", key.position()};
    return IncludeWholeKey(key, included.value_or(ast::Included{.part = usual, .name = usual}),
                           feed);
  }
  if (included && (envelope == "plain" || included->name->text != "key")) {
    throw NotSupported("INCLUDE KEY for a key with a schema", included->part.position)
        .WithHint("ENVELOPE UPSERT makes a column of each of its fields, under the field's name.");
  }
  if (formats.key || !key.registry) feed.key_encoding = EncodingOfKey(key, formats.value);
}

void RenameColumns(std::span<const ast::Name> names, ast::FeedDefinition& feed) {
  std::vector<ast::Name*> places;
  places.reserve(feed.columns.size() + feed.included.size());
  for (ast::ColumnDefinition& column : feed.columns) places.push_back(&column.name);
  for (ast::Included& included : feed.included)
    places.insert(included.leads ? places.begin() : places.end(), &*included.name);
  if (names.size() > places.size()) {
    throw SqlError(SqlState::kInvalidColumnReference,
                   fmt::format("{} column names are given for {}", names.size(), places.size()))
        .At(names[places.size()].position);
  }
  for (size_t i = 0; i < names.size(); ++i) *places[i] = names[i];
}

}  // namespace

void ParseSourceFormat(TokenStream& in, std::span<const ast::Name> names,
                       ast::FeedDefinition& feed) {
  Formats formats;
  formats.value.encoding.name = {"bytes", in.position()};
  if (in.AtAny({"format", "key format"})) formats = ParseFormats(in);
  const Format& value = formats.value;
  std::optional<ast::Included> key = ParseInclusions(in, feed);
  feed.format = ParseEnvelope(in);
  if (feed.format->text == "debezium" && !value.is("avro")) {
    throw NotSupported("ENVELOPE DEBEZIUM without FORMAT AVRO", feed.format->position)
        .WithHint("For JSON, use CREATE TABLE t (*) WITH (...) FORMAT DEBEZIUM ENCODE JSON.");
  }
  DefineValue(value, feed);
  DefineKey(formats, std::move(key), feed);

  const bool has_whole_key = !feed.included.empty() && feed.included.front().leads;
  const bool is_upsert = feed.format->text == "upsert";
  if (is_upsert && !has_whole_key && !value.has_schema())
    throw NotSupported("a schema for keys without one for values", formats.key->position());
  if (!names.empty() && value.has_schema()) {
    throw NotSupported("renaming the columns of a schema", names.front().position)
        .WithHint("A view can give them other names.");
  }
  RenameColumns(names, feed);
  if (is_upsert && has_whole_key)
    feed.primary_keys.push_back({.columns = {*feed.included.front().name}});
}

void ParseSinkFormat(TokenStream& in, ast::FeedDefinition& feed) {
  const Formats formats = ParseFormats(in);
  feed.encoding = EncodingOfValue(formats.value);
  if (formats.key) feed.key_encoding = EncodingOfKey(*formats.key, formats.value);
  if (!in.AtAny({"envelope upsert", "envelope debezium"}))
    throw in.SyntaxError().WithHint("A sink needs ENVELOPE UPSERT or ENVELOPE DEBEZIUM.");
  feed.format = ParseEnvelope(in);
}

}  // namespace freshet::materialize
