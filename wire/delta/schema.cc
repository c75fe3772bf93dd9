#include "wire/delta/schema.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "wire/formats/json_lookup.h"

namespace freshet::delta {
namespace {

using parquet::Field;
using parquet::Kind;

// In the order of Kind.
constexpr std::array<std::string_view, 16> kTypeNames = {
    "boolean", "byte",   "short", "integer",   "long",          "float", "double", "decimal",
    "string",  "binary", "date",  "timestamp", "timestamp_ntz", "array", "map",    "struct"};

// These ask nothing of a writer that appends, or else only while they are in use, which is checked.
constexpr std::array<std::string_view, 14> kHarmlessFeatures = {
    "appendOnly",     "changeDataFeed", "checkConstraints",    "columnMapping",   "deletionVectors",
    "domainMetadata", "invariants",     "generatedColumns",    "identityColumns", "timestampNtz",
    "typeWidening",   "v2Checkpoint",   "vacuumProtocolCheck", "variantType"};

constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kColumnRules = {
    {{"delta.invariants", "an invariant"},
     {"delta.generationExpression", "a generated column"},
     {"delta.identity.start", "an identity column"}}};

constexpr int64_t kLastReaderVersion = 3;
constexpr int64_t kLastWriterVersion = 7;

SqlError CannotAppend(std::string_view what) {
  return SqlError(SqlState::kFeatureNotSupported,
                  fmt::format("writing to a Delta table with {} is not supported", what))
      .WithHint("Give an empty location, where the sink creates a table of its own.");
}

void CheckName(const std::string& name, std::set<std::string>& earlier) {
  const auto refuse = [&name](std::string_view cause) {
    return SqlError(SqlState::kInvalidName,
                    fmt::format("a Delta table cannot have the name \"{}\": {}", name, cause))
        .WithHint("Give it another with AS in the sink's query.");
  };
  if (name.find_first_of(" ,;{}()=\n\t") != std::string::npos)
    throw refuse("names hold no white space and none of ,;{}()=");
  if (!earlier.insert(absl::AsciiStrToLower(name)).second)
    throw refuse("it has that one already, and case does not count");
}

std::string TypeJson(const Field& field) {
  if (field.is_leaf()) return Quoted(TypeText(field));
  if (field.kind == Kind::kStruct) return SchemaJson(field.children);
  const Field& last = field.children.back();
  if (field.kind == Kind::kList) {
    return fmt::format(R"({{"type":"array","elementType":{},"containsNull":{}}})", TypeJson(last),
                       last.is_nullable);
  }
  return fmt::format(R"({{"type":"map","keyType":{},"valueType":{},"valueContainsNull":{}}})",
                     TypeJson(field.children[0]), TypeJson(last), last.is_nullable);
}

bool HasLocalTimestamp(const Field& field) {
  return field.kind == Kind::kLocalTimestamp ||
         std::ranges::any_of(field.children, HasLocalTimestamp);
}

bool ParseDecimalType(const std::string& text, Field& field) {
  const std::vector<std::string> words =
      absl::StrSplit(text, absl::ByAnyChar("(, )"), absl::SkipEmpty());
  return words.size() == 3 && words[0] == "decimal" &&
         absl::SimpleAtoi(words[1], &field.precision) && absl::SimpleAtoi(words[2], &field.scale) &&
         field.precision >= 1 && field.precision <= parquet::kMaxDecimalDigits &&
         field.scale >= 0 && field.scale <= field.precision;
}

std::vector<Field> ParseFields(Json type);

Field ParseField(std::string name, Json type, Json nullable) {
  Field field{.name = std::move(name),
              .kind = Kind::kDecimal,
              .is_nullable = nullable.trimmed().bytes == "true"};
  const bool is_nested = type.kind() == JsonKind::kObject;
  const std::string text = StringOf(is_nested ? MemberOf(type, "type") : type);
  if (ParseDecimalType(text, field)) return field;
  const auto* const known = std::ranges::find(kTypeNames, text);
  if (known == kTypeNames.end() || text == "decimal")
    throw CannotAppend(fmt::format("the type \"{}\"", text));
  field.kind = static_cast<Kind>(known - kTypeNames.begin());
  if (field.kind == Kind::kStruct) field.children = ParseFields(type);
  if (field.kind == Kind::kList) {
    field.children = {
        ParseField("element", MemberOf(type, "elementType"), MemberOf(type, "containsNull"))};
  }
  if (field.kind == Kind::kMap) {
    field.children = {
        ParseField("key", MemberOf(type, "keyType"), {}),
        ParseField("value", MemberOf(type, "valueType"), MemberOf(type, "valueContainsNull"))};
  }
  return field;
}

std::vector<Field> ParseFields(Json type) {
  std::vector<Field> fields;
  for (const Json item : ItemsOf(MemberOf(type, "fields"))) {
    const std::string name = StringOf(MemberOf(item, "name"));
    for (const auto& [key, rule] : kColumnRules) {
      if (MemberOf(MemberOf(item, "metadata"), key).kind() != JsonKind::kNull)
        throw CannotAppend(fmt::format("{} (\"{}\")", rule, name));
    }
    fields.push_back(ParseField(name, MemberOf(item, "type"), MemberOf(item, "nullable")));
  }
  return fields;
}

}  // namespace

std::string Quoted(std::string_view text) {
  std::string quoted;
  AppendJsonString(text, quoted);
  return quoted;
}

std::string TypeText(const Field& field) {
  std::string text(kTypeNames[static_cast<size_t>(field.kind)]);
  if (field.kind == Kind::kDecimal) text += fmt::format("({},{})", field.precision, field.scale);
  for (const Field& child : field.children) {
    text += &child == &field.children.front() ? '<' : ',';
    if (field.kind == Kind::kStruct) text += child.name + ':';
    text += TypeText(child);
  }
  return field.children.empty() ? text : text + '>';
}

std::string SchemaJson(std::span<const Field> columns) {
  if (columns.empty())
    throw SqlError(SqlState::kFeatureNotSupported,
                   "a Delta table cannot hold a row without fields");
  std::string fields;
  std::set<std::string> names;
  for (const Field& column : columns) {
    CheckName(column.name, names);
    fields += fmt::format(R"({}{{"name":{},"type":{},"nullable":{},"metadata":{{}}}})",
                          fields.empty() ? "" : ",", Quoted(column.name), TypeJson(column),
                          column.is_nullable);
  }
  return fmt::format(R"({{"type":"struct","fields":[{}]}})", fields);
}

Protocol ProtocolFor(std::span<const Field> columns) {
  if (std::ranges::none_of(columns, HasLocalTimestamp)) return {1, 2};
  return {kLastReaderVersion, kLastWriterVersion, {"timestampNtz"}};
}

std::vector<Field> AppendableColumns(const Protocol& protocol, const Metadata& metadata) {
  if (protocol.reader_version > kLastReaderVersion ||
      protocol.writer_version > kLastWriterVersion) {
    throw CannotAppend(fmt::format("reader version {} and writer version {}",
                                   protocol.reader_version, protocol.writer_version));
  }
  for (const std::string& feature : protocol.features) {
    if (std::ranges::count(kHarmlessFeatures, feature) == 0)
      throw CannotAppend(fmt::format("the feature \"{}\"", feature));
  }
  if (!metadata.partition_columns.empty()) throw CannotAppend("partitions");
  for (const auto& [key, value] : metadata.configuration) {
    if (key.starts_with("delta.constraints.")) throw CannotAppend("a CHECK constraint");
    if (key == "delta.columnMapping.mode" && value != "none") throw CannotAppend("column mapping");
  }
  CheckJson(metadata.schema);
  return ParseFields(Json{metadata.schema});
}

}  // namespace freshet::delta
