// Declares a message type for some columns.
#include <fmt/core.h>

#include <set>

#include "sql/types/sql_error.h"
#include "wire/protobuf/field_matching.h"
#include "wire/protobuf/protobuf_encoder.h"

namespace freshet {
namespace {

void CheckProtoName(std::string_view name) {
  constexpr std::string_view kAllowed =
      "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const bool starts_well = !name.empty() && (name[0] < '0' || name[0] > '9');
  if (starts_well && name.find_first_not_of(kAllowed) == std::string_view::npos) return;
  throw SqlError(SqlState::kInvalidName, fmt::format("\"{}\" cannot be a name in Protobuf", name))
      .WithHint("Use only ASCII letters, digits and underscores, and do not start with a digit.");
}

// Whatever has no better type is its text.
std::string_view ProtoScalarName(TypeId id) {
  switch (id) {
    case TypeId::kBool:
      return "bool";
    case TypeId::kInt16:
    case TypeId::kInt32:
      return "int32";
    case TypeId::kInt64:
      return "int64";
    case TypeId::kFloat32:
      return "float";
    case TypeId::kFloat64:
      return "double";
    case TypeId::kBytea:
      return "bytes";
    default:
      return "string";
  }
}

struct WellKnownColumn {
  TypeId id;
  std::string_view type;
  std::string_view file;
};

constexpr WellKnownColumn kWellKnownColumns[] = {
    {TypeId::kNumeric, ".confluent.type.Decimal", "confluent/type/decimal.proto"},
    {TypeId::kDate, ".google.type.Date", "google/type/date.proto"},
    {TypeId::kTime, ".google.type.TimeOfDay", "google/type/timeofday.proto"},
    {TypeId::kTimestamp, ".google.protobuf.Timestamp", "google/protobuf/timestamp.proto"},
    {TypeId::kTimestampTz, ".google.protobuf.Timestamp", "google/protobuf/timestamp.proto"},
    {TypeId::kInterval, ".google.protobuf.Duration", "google/protobuf/duration.proto"},
};

class ProtoFileWriter {
 public:
  // Its records' messages follow it, each named after the path to it.
  std::string Declare(std::string name, std::span<const MessageField> fields) {
    while (!names_.insert(name).second) name += '_';
    const size_t place = messages_.size();
    messages_.emplace_back();
    std::string text = fmt::format("\nmessage {} {{\n", name);
    int number = 0;
    for (const MessageField& field : fields) {
      CheckProtoName(field.name);
      text += fmt::format("  {} {} = {};\n", FieldType(field, name + "_" + field.name), field.name,
                          ++number);
    }
    messages_[place] = text + "}\n";
    return name;
  }

  std::string Text(std::string_view package) const {
    std::string text = "syntax = \"proto3\";\n";
    if (!package.empty()) text += fmt::format("package {};\n", package);
    if (!imports_.empty()) text += '\n';
    for (const std::string_view file : imports_) text += fmt::format("import \"{}\";\n", file);
    for (const std::string& message : messages_) text += message;
    return text;
  }

 private:
  std::string FieldType(const MessageField& field, const std::string& path) {
    const Type type = field.type;
    if (type.id == TypeId::kArray) return "repeated " + ValueType(field, ElementType(type), path);
    if (type.id == TypeId::kMap) {
      const std::string_view key = ProtoScalarName(MapKeyType(type).id);
      const bool is_key_type = key == "bool" || key == "int32" || key == "int64";
      return fmt::format("map<{}, {}>", is_key_type ? key : "string",
                         ValueType(field, MapValueType(type), path));
    }
    std::string name = ValueType(field, type, path);
    const bool is_message = type.id == TypeId::kRecord || name.starts_with('.');
    return field.not_null || is_message ? name : "optional " + name;
  }

  std::string ValueType(const MessageField& field, Type type, const std::string& path) {
    if (type.id == TypeId::kRecord) return Declare(path, RecordColumns(type));
    if (type.id == TypeId::kArray || type.id == TypeId::kMap) {
      throw SqlError(SqlState::kFeatureNotSupported,
                     fmt::format("Protobuf has no type for \"{}\" of type {}", field.name,
                                 TypeName(field.type)))
          .WithHint("Put the inner array or map in a struct, or convert the value to jsonb.");
    }
    for (const WellKnownColumn& known : kWellKnownColumns) {
      if (known.id != type.id) continue;
      imports_.insert(known.file);
      return std::string(known.type);
    }
    return std::string(ProtoScalarName(type.id));
  }

  std::set<std::string> names_;
  std::set<std::string_view> imports_;
  std::vector<std::string> messages_;
};

}  // namespace

std::string ProtobufSchemaText(std::span<const MessageField> fields,
                               std::string_view message_name) {
  std::string_view name = message_name.empty() ? "Row" : message_name;
  for (size_t dot = 0; (dot = name.find('.')) != std::string_view::npos;) {
    CheckProtoName(name.substr(0, dot));
    name.remove_prefix(dot + 1);
  }
  CheckProtoName(name);
  const size_t last_dot = message_name.rfind('.');

  ProtoFileWriter writer;
  writer.Declare(std::string(name), fields);
  std::string text =
      writer.Text(last_dot == std::string_view::npos ? "" : message_name.substr(0, last_dot));
  const ProtobufSchema checked(text);  // Names may clash, as a_b and aB do.
  return text;
}

}  // namespace freshet
