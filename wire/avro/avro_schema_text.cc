#include "wire/avro/avro_schema_text.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "sql/types/sql_error.h"
#include "wire/avro/avro_encoder.h"

namespace freshet {
namespace {

std::string DecimalSchema(int32_t modifier) {
  if (modifier < 0) return R"({"type":"bytes","logicalType":"big-decimal"})";
  // Avro's scale lies between 0 and the precision, and SQL's need not.
  const int32_t scale = NumericScale(modifier);
  const int32_t precision = std::max(NumericPrecision(modifier) - std::min(scale, 0), scale);
  return fmt::format(R"({{"type":"bytes","logicalType":"decimal","precision":{},"scale":{}}})",
                     precision, std::max(scale, 0));
}

std::string_view ScalarSchema(TypeId type) {
  switch (type) {
    case TypeId::kBool:
      return R"("boolean")";
    case TypeId::kInt16:
      return R"({"type":"int","connect.type":"int16"})";
    case TypeId::kInt32:
      return R"("int")";
    case TypeId::kInt64:
      return R"("long")";
    case TypeId::kFloat32:
      return R"("float")";
    case TypeId::kFloat64:
      return R"("double")";
    case TypeId::kBytea:
      return R"("bytes")";
    case TypeId::kUuid:
      return R"({"type":"string","logicalType":"uuid"})";
    case TypeId::kDate:
      return R"({"type":"int","logicalType":"date"})";
    case TypeId::kTime:
      return R"({"type":"long","logicalType":"time-micros"})";
    case TypeId::kTimestamp:
      return R"({"type":"long","logicalType":"local-timestamp-micros"})";
    case TypeId::kTimestampTz:
      return R"({"type":"long","logicalType":"timestamp-micros"})";
    case TypeId::kInterval:  // A duration holds neither a sign nor microseconds.
      return R"({"type":"string","connect.name":"io.debezium.time.Interval"})";
    case TypeId::kJson:
    case TypeId::kJsonb:
      return R"({"type":"string","connect.name":"io.debezium.data.Json"})";
    default:
      return R"("string")";
  }
}

// A named type is named after the path to it, as in Row_address.
class SchemaSpeller {
 public:
  std::string Record(std::span<const MessageField> fields, const std::string& path) {
    std::string text = fmt::format(R"({{"type":"record","name":"{}","fields":[)", NewName(path));
    absl::flat_hash_map<std::string, std::string> sources;
    for (const MessageField& field : fields) {
      const std::string name = ValidAvroName(field.name);
      if (const auto [other, is_new] = sources.emplace(name, field.name); !is_new) {
        throw SqlError(SqlState::kDuplicateColumn,
                       fmt::format(R"(fields "{}" and "{}" would both be named "{}" in Avro)",
                                   other->second, field.name, name));
      }
      const std::string inner = fmt::format("{}_{}", path, name);
      const std::string type = field.not_null ? Of(field.type, inner) : OrNull(field.type, inner);
      if (text.back() != '[') text += ',';
      text += fmt::format(R"({{"name":"{}","type":{}{}}})", name, type,
                          field.not_null ? "" : R"(,"default":null)");
    }
    return text + "]}";
  }

 private:
  std::string OrNull(Type type, const std::string& path) {
    return fmt::format(R"(["null",{}])", Of(type, path));
  }

  std::string Of(Type type, const std::string& path) {
    switch (type.id) {
      case TypeId::kNumeric:
        return DecimalSchema(type.modifier);
      case TypeId::kEnum:
        return Enum(EnumLabels(type), path);
      case TypeId::kArray:
        return fmt::format(R"({{"type":"array","items":{}}})", OrNull(ElementType(type), path));
      case TypeId::kMap:
        return fmt::format(R"({{"type":"map","values":{}}})", OrNull(MapValueType(type), path));
      case TypeId::kRecord: {
        std::vector<MessageField> fields;
        fields.reserve(RecordFields(type).size());
        for (const RecordField& field : RecordFields(type))
          fields.push_back({field.name, field.type});
        return Record(fields, path);
      }
      default:
        return std::string(ScalarSchema(type.id));
    }
  }

  // Labels are data, and so are not changed to suit Avro.
  std::string Enum(std::span<const std::string> labels, const std::string& path) {
    std::string symbols;
    for (const std::string& label : labels) {
      if (ValidAvroName(label) != label) return R"("string")";
      symbols += fmt::format(R"({}"{}")", symbols.empty() ? "" : ",", label);
    }
    return fmt::format(R"({{"type":"enum","name":"{}","symbols":[{}]}})", NewName(path), symbols);
  }

  std::string NewName(const std::string& path) {
    std::string name = path;
    for (int copy = 2; !names_.insert(name).second; ++copy) name = fmt::format("{}{}", path, copy);
    return name;
  }

  absl::flat_hash_set<std::string> names_ = {"null",  "boolean", "int",   "long",
                                             "float", "double",  "bytes", "string"};
};

}  // namespace

std::string ValidAvroName(std::string_view name) {
  std::string valid = name.empty() || absl::ascii_isdigit(name[0]) ? "_" : "";
  for (const char byte : name) {
    const bool continues_character = (byte & 0xc0) == 0x80;
    if (!continues_character) valid += absl::ascii_isalnum(byte) ? byte : '_';
  }
  return valid;
}

std::string AvroSchemaOf(std::span<const MessageField> fields, std::string_view name) {
  std::string full_name;
  for (size_t dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.')) {
    full_name += ValidAvroName(name.substr(0, dot)) + '.';
    name.remove_prefix(dot + 1);
  }
  return SchemaSpeller().Record(fields, full_name + ValidAvroName(name));
}

}  // namespace freshet
