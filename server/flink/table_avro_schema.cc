#include "server/flink/table_avro_schema.h"

#include <fmt/core.h>

#include <vector>

#include "sql/types/json.h"
#include "sql/types/sql_error.h"
#include "wire/formats/java_values.h"

namespace freshet {
namespace {

constexpr const char* kTopRecordName = "org.apache.flink.avro.generated.record";
constexpr int32_t kMillisPrecision = 3;

std::string AvroRecordText(std::span<const MessageField> fields, const std::string& name);

std::string LogicalAvroType(std::string_view type, std::string_view meaning) {
  return fmt::format(R"({{"type":"{}","logicalType":"{}"}})", type, meaning);
}

// `name` is for a record.
std::string AvroTypeText(Type type, const std::string& name) {
  const auto or_null = [&](Type part) {
    return fmt::format(R"(["null",{}])", AvroTypeText(part, name));
  };
  if (IsCharacterType(type.id)) return R"("string")";
  switch (type.id) {
    case TypeId::kBool:
      return R"("boolean")";
    case TypeId::kInt16:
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
    case TypeId::kNumeric:
      return fmt::format(R"({{"type":"bytes","logicalType":"decimal","precision":{},"scale":{}}})",
                         NumericPrecision(type.modifier), NumericScale(type.modifier));
    case TypeId::kDate:
      return LogicalAvroType("int", "date");
    case TypeId::kTime:
      return LogicalAvroType("int", "time-millis");
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz: {
      const bool has_millis = type.modifier >= 0 && type.modifier <= kMillisPrecision;
      return LogicalAvroType("long", has_millis ? "timestamp-millis" : "timestamp-micros");
    }
    case TypeId::kArray:
      return fmt::format(R"({{"type":"array","items":{}}})", or_null(ElementType(type)));
    case TypeId::kMap:
      if (!IsCharacterType(MapKeyType(type).id)) break;
      return fmt::format(R"({{"type":"map","values":{}}})", or_null(MapValueType(type)));
    case TypeId::kRecord: {
      std::vector<MessageField> fields;
      for (const RecordField& field : RecordFields(type))
        fields.push_back({field.name, field.type});
      return AvroRecordText(fields, name);
    }
    default:
      break;
  }
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("Avro cannot hold type {}", TypeName(type)));
}

std::string AvroRecordText(std::span<const MessageField> fields, const std::string& name) {
  std::string text = R"({"type":"record","name":)";
  AppendJsonString(name, text);
  text += R"(,"fields":[)";
  for (const MessageField& field : fields) {
    text += &field == fields.data() ? R"({"name":)" : R"(,{"name":)";
    AppendJsonString(field.name, text);
    const std::string type = AvroTypeText(field.type, name + '_' + field.name);
    text += field.not_null ? fmt::format(R"(,"type":{}}})", type)
                           : fmt::format(R"(,"type":["null",{}],"default":null}})", type);
  }
  return text + "]}";
}

}  // namespace

std::string TableAvroSchema(std::span<const MessageField> fields, bool of_changes) {
  if (!of_changes) return AvroRecordText(fields, kTopRecordName);
  std::vector<RecordField> parts;
  parts.reserve(fields.size());
  for (const MessageField& field : fields) parts.push_back({field.name, field.type});
  const Type row = RecordType(std::move(parts));
  const std::vector<MessageField> event = {{"before", row}, {"after", row}, {"op", TypeId::kText}};
  return AvroRecordText(event, kTopRecordName);
}

}  // namespace freshet
