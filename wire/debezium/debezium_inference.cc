#include "wire/debezium/debezium_inference.h"

#include <algorithm>
#include <utility>

#include "sql/types/sql_error.h"
#include "wire/avro/avro_inference.h"
#include "wire/debezium/connect_json.h"
#include "wire/formats/json_lookup.h"

namespace freshet {
namespace {

// A decimal gets no modifier, so that its upstream column may be widened.
Type TypeOfConnectSchema(const ConnectSchema& schema) {
  using enum ConnectSchema::Kind;
  switch (schema.kind) {
    case kBoolean:
      return TypeId::kBool;
    case kInt16:
      return TypeId::kInt16;
    case kInt32:
      return TypeId::kInt32;
    case kInt64:
      return TypeId::kInt64;
    case kFloat32:
      return TypeId::kFloat32;
    case kFloat64:
      return TypeId::kFloat64;
    case kString:
      return TypeId::kText;
    case kBytes:
      return TypeId::kBytea;
    case kDecimal:
    case kVariableDecimal:
      return TypeId::kNumeric;
    case kDate:
      return TypeId::kDate;
    case kTime:
      return TypeId::kTime;
    case kTimestamp:
      return TypeId::kTimestamp;
    case kZonedTimestamp:
      return TypeId::kTimestampTz;
    case kInterval:
      return TypeId::kInterval;
    case kUuid:
      return TypeId::kUuid;
    case kArray:
      if (schema.Element().kind == kArray) break;
      return ArrayType(TypeOfConnectSchema(schema.Element()));
    case kUnknown:
    case kMap:
    case kStruct:
    case kJson:
      break;
  }
  return TypeId::kJsonb;
}

bool ReadIfSound(ConnectJson& reader, std::string_view message) {
  try {
    return reader.Read(message);
  } catch (const SqlError&) {
    return false;
  }
}

// Routing several tables to one topic adds a field to the key that is no column.
void AddToKey(std::string name, DebeziumShape& shape) {
  if (std::ranges::count(shape.fields, name, &MessageField::name) > 0)
    shape.key.push_back(std::move(name));
}

}  // namespace

std::optional<DebeziumShape> InferDebeziumJson(std::string_view key, std::string_view value) {
  ConnectJson event;
  if (!ReadIfSound(event, value) || !event.Member("op").is_string()) return std::nullopt;
  if (!event.Member("after").text.starts_with('{') && !event.Member("before").text.starts_with('{'))
    return std::nullopt;
  if (!event.schema()) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "cannot infer columns from Debezium messages that have no schema")
        .WithDetail("Without one, a date looks like an integer, and a decimal like text.")
        .WithHint("List the columns, or give the connector value.converter.schemas.enable=true.");
  }

  DebeziumShape shape;
  for (const ConnectSchema& field : event.schema()->Field("after").parts)
    shape.fields.push_back({.name = field.name, .type = TypeOfConnectSchema(field)});
  ConnectJson key_message;
  if (!ReadIfSound(key_message, key)) return shape;
  for (const JsonMember& member : key_message.members())
    AddToKey(StringOf({member.name.text}), shape);
  return shape;
}

DebeziumShape InferDebeziumAvro(const std::optional<RegisteredSchema>& key,
                                const RegisteredSchema& value) {
  DebeziumShape shape{.fields = InferAvroFields(value, "after")};

  // As in JSON, a decimal gets no modifier.
  for (MessageField& field : shape.fields) {
    if (field.type.id == TypeId::kNumeric) field.type = TypeId::kNumeric;
  }
  if (!key) return shape;
  for (MessageField& field : InferAvroFields(*key)) AddToKey(std::move(field.name), shape);
  return shape;
}

}  // namespace freshet
