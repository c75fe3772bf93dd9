#include "wire/ksql/schema_texts.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <set>
#include <vector>

#include "sql/types/json.h"
#include "sql/types/sql_error.h"
#include "wire/avro/avro_schema.h"
#include "wire/avro/avro_schema_text.h"
#include "wire/protobuf/protobuf_schema.h"

namespace freshet {
namespace {

struct ScalarSpelling {
  TypeId id;
  std::string_view avro;
  std::string_view protobuf;
  std::string_view protobuf_file;
  std::string_view json;
};

constexpr ScalarSpelling kScalarSpellings[] = {
    {TypeId::kBool, R"("boolean")", "bool", "", R"({"type":"boolean"})"},
    {TypeId::kInt32, R"("int")", "int32", "", R"({"type":"integer","connect.type":"int32"})"},
    {TypeId::kInt64, R"("long")", "int64", "", R"({"type":"integer","connect.type":"int64"})"},
    {TypeId::kFloat64, R"("double")", "double", "",
     R"({"type":"number","connect.type":"float64"})"},
    {TypeId::kText, R"("string")", "string", "", R"({"type":"string"})"},
    {TypeId::kBytea, R"("bytes")", "bytes", "", R"({"type":"string","connect.type":"bytes"})"},
    {TypeId::kNumeric, R"({"type":"bytes","logicalType":"big-decimal"})", "confluent.type.Decimal",
     "confluent/type/decimal.proto",
     R"({"type":"number","title":"org.apache.kafka.connect.data.Decimal"})"},
    {TypeId::kDate,
     R"({"type":"int","connect.version":1,"connect.name":"org.apache.kafka.connect.data.Date",)"
     R"("logicalType":"date"})",
     "google.type.Date", "google/type/date.proto",
     R"({"type":"integer","title":"org.apache.kafka.connect.data.Date","connect.version":1,)"
     R"("connect.type":"int32"})"},
    {TypeId::kTime,
     R"({"type":"int","connect.version":1,"connect.name":"org.apache.kafka.connect.data.Time",)"
     R"("logicalType":"time-millis"})",
     "google.type.TimeOfDay", "google/type/timeofday.proto",
     R"({"type":"integer","title":"org.apache.kafka.connect.data.Time","connect.version":1,)"
     R"("connect.type":"int32"})"},
    {TypeId::kTimestamp,
     R"({"type":"long","connect.version":1,)"
     R"("connect.name":"org.apache.kafka.connect.data.Timestamp",)"
     R"("logicalType":"timestamp-millis"})",
     "google.protobuf.Timestamp", "google/protobuf/timestamp.proto",
     R"({"type":"integer","title":"org.apache.kafka.connect.data.Timestamp","connect.version":1,)"
     R"("connect.type":"int64"})"},
};

const ScalarSpelling& SpellingOfScalar(Type type) {
  for (const ScalarSpelling& spelling : kScalarSpellings) {
    if (spelling.id == type.id) return spelling;
  }
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("ksqlDB's schemas have no type for {}", TypeName(type)));
}

bool IsSizedDecimal(Type type) { return type.id == TypeId::kNumeric && type.modifier >= 0; }

std::string ConnectDecimalDetails(Type type) {
  return fmt::format(
      R"("connect.version":1,"connect.parameters":{{"scale":"{}","connect.decimal.precision":"{}"}})",
      NumericScale(type.modifier), NumericPrecision(type.modifier));
}

// Avro and Protobuf allow the same names.
void CheckSchemaName(std::string_view name, std::string_view language) {
  for (const absl::string_view part :
       absl::StrSplit(absl::string_view(name.data(), name.size()), '.')) {
    const std::string word(part);
    if (ValidAvroName(word) == word) continue;
    throw SqlError(SqlState::kInvalidName,
                   fmt::format("\"{}\" cannot be a name in {}", name, language))
        .WithHint("Use only ASCII letters, digits and underscores, and do not start with a digit.");
  }
}

// A record is named after the path to it, as in Order_ADDRESS.
class ConnectAvroSpeller {
 public:
  std::string Of(Type type, const std::string& path) {
    if (type.id == TypeId::kRecord) {
      return Record(
          RecordFields(type), path, [&](const std::string& field) { return path + "_" + field; },
          fmt::format(R"("connect.name":"{}")", path));
    }
    if (type.id == TypeId::kArray)
      return fmt::format(R"({{"type":"array","items":["null",{}]}})", Of(ElementType(type), path));
    if (type.id == TypeId::kMap) {
      // Its keys are nullable to Connect, which Avro's own maps cannot say.
      const RecordField entry[] = {{"key", MapKeyType(type)}, {"value", MapValueType(type)}};
      const std::string items = Record(
          entry, path, [&](const std::string& /*field*/) { return path + "_MapValue"; },
          R"("connect.internal.type":"MapEntry")");
      return fmt::format(R"({{"type":"array","items":{},"connect.name":"{}"}})", items, path);
    }
    if (!IsSizedDecimal(type)) return std::string(SpellingOfScalar(type).avro);
    return fmt::format(
        R"({{"type":"bytes","scale":{},"precision":{},{},)"
        R"("connect.name":"org.apache.kafka.connect.data.Decimal","logicalType":"decimal"}})",
        NumericScale(type.modifier), NumericPrecision(type.modifier), ConnectDecimalDetails(type));
  }

 private:
  template <typename PathOfField>
  std::string Record(std::span<const RecordField> fields, std::string name, PathOfField path_of,
                     std::string_view annotation) {
    while (!names_.insert(name).second) name += '_';
    std::string text = fmt::format(R"({{"type":"record","name":"{}","fields":[)", name);
    std::set<std::string> taken;
    for (const RecordField& field : fields) {
      const std::string valid = ValidAvroName(field.name);
      if (!taken.insert(valid).second) {
        throw SqlError(SqlState::kDuplicateColumn,
                       fmt::format("two fields would be named \"{}\" in Avro", valid));
      }
      if (text.back() != '[') text += ',';
      text += fmt::format(R"({{"name":"{}","type":["null",{}],"default":null}})", valid,
                          Of(field.type, path_of(valid)));
    }
    return fmt::format("{}],{}}}", text, annotation);
  }

  std::set<std::string> names_;
};

// Each message is declared inside the one that uses it, and is numbered.
class ConnectProtobufSpeller {
 public:
  std::string NewName(std::string_view suffix = "") {
    return fmt::format("ConnectDefault{}{}", ++messages_, suffix);
  }

  std::string Message(std::string_view name, std::span<const RecordField> fields,
                      const std::string& indent) {
    std::string text = fmt::format("\n{}message {} {{\n", indent, name);
    std::string nested;
    int number = 0;
    for (const RecordField& field : fields) {
      CheckSchemaName(field.name, "Protobuf");
      const bool is_array = field.type.id == TypeId::kArray;
      const Type type = is_array ? ElementType(field.type) : field.type;
      if (is_array && (type.id == TypeId::kArray || type.id == TypeId::kMap)) {
        throw SqlError(
            SqlState::kFeatureNotSupported,
            fmt::format("Protobuf cannot hold \"{}\", an array of arrays or maps", field.name))
            .WithHint("Put the inner array or map in a struct.");
      }
      const std::string type_name = TypeOf(type, indent + "  ", nested);
      text += fmt::format("{}  {}{} {} = {}{};\n", indent,
                          is_array || type.id == TypeId::kMap ? "repeated " : "", type_name,
                          field.name, ++number, OptionsOf(type));
    }
    return text + nested + indent + "}\n";
  }

  std::string Imports() const {
    std::string text;
    for (const std::string_view file : imports_) text += fmt::format("import \"{}\";\n", file);
    return text;
  }

 private:
  std::string TypeOf(Type type, const std::string& indent, std::string& nested) {
    if (type.id == TypeId::kRecord) {
      std::string name = NewName();
      nested += Message(name, RecordFields(type), indent);
      return name;
    }
    if (type.id == TypeId::kMap) {
      std::string name = NewName("Entry");
      const RecordField entry[] = {{"key", MapKeyType(type)}, {"value", MapValueType(type)}};
      nested += Message(name, entry, indent);
      return name;
    }
    const ScalarSpelling& spelling = SpellingOfScalar(type);
    if (!spelling.protobuf_file.empty()) imports_.insert(spelling.protobuf_file);
    return std::string(spelling.protobuf);
  }

  std::string OptionsOf(Type type) {
    if (!IsSizedDecimal(type)) return "";
    imports_.insert("confluent/meta.proto");
    return fmt::format(R"( [(confluent.field_meta) = {{params: [{{value: "{}", key: "precision"}},)"
                       R"( {{value: "{}", key: "scale"}}]}}])",
                       NumericPrecision(type.modifier), NumericScale(type.modifier));
  }

  int messages_ = 0;
  std::set<std::string_view> imports_;
};

std::string ConnectJsonSchema(Type type);

std::string NullableJsonSchema(Type type, std::string_view before = "") {
  return fmt::format(R"({{{}"oneOf":[{{"type":"null"}},{}]}})", before, ConnectJsonSchema(type));
}

std::string ConnectJsonSchema(Type type) {
  if (type.id == TypeId::kArray)
    return fmt::format(R"({{"type":"array","items":{}}})", NullableJsonSchema(ElementType(type)));
  if (type.id == TypeId::kMap) {
    return fmt::format(R"({{"type":"object","connect.type":"map","additionalProperties":{}}})",
                       NullableJsonSchema(MapValueType(type)));
  }
  if (IsSizedDecimal(type)) {
    return fmt::format(R"({{"type":"number","title":"org.apache.kafka.connect.data.Decimal",{},)"
                       R"("connect.type":"bytes"}})",
                       ConnectDecimalDetails(type));
  }
  if (type.id != TypeId::kRecord) return std::string(SpellingOfScalar(type).json);
  std::string text = R"({"type":"object","properties":{)";
  size_t index = 0;
  for (const RecordField& field : RecordFields(type)) {
    if (index > 0) text += ',';
    AppendJsonString(field.name, text);
    text += ':' + NullableJsonSchema(field.type, fmt::format(R"("connect.index":{},)", index++));
  }
  return text + "}}";
}

}  // namespace

std::string KsqlAvroSchema(Type type, std::string_view name) {
  CheckSchemaName(name, "Avro");
  return ConnectAvroSpeller().Of(type, std::string(name));
}

std::string KsqlProtobufSchema(Type type, std::string_view name) {
  ConnectProtobufSpeller speller;
  std::string head = "syntax = \"proto3\";\n";
  const size_t dot = name.rfind('.');
  if (!name.empty()) CheckSchemaName(name, "Protobuf");
  if (dot != std::string_view::npos) head += fmt::format("package {};\n", name.substr(0, dot));
  const std::string own = name.empty() ? speller.NewName() : std::string(name.substr(dot + 1));
  const std::string message = speller.Message(own, RecordFields(type), "");
  std::string text = head + speller.Imports() + message;
  const ProtobufSchema checked(text);  // Names may clash, as a_b and aB do.
  return text;
}

std::string KsqlJsonSchema(Type type, std::string_view name) {
  std::string text = ConnectJsonSchema(type);
  if (name.empty() || type.id != TypeId::kRecord) return text;
  std::string title = R"("title":)";
  AppendJsonString(name, title);
  return text.insert(1, title + ',');
}

}  // namespace freshet
