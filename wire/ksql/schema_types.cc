#include "wire/ksql/schema_types.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "sql/types/json.h"
#include "sql/types/sql_error.h"
#include "wire/avro/avro_attributes.h"
#include "wire/avro/avro_schema.h"
#include "wire/formats/field_names.h"
#include "wire/protobuf/protobuf_schema.h"

namespace freshet {
namespace {

constexpr int64_t kNanosPerMilliTick = 1'000'000;
constexpr int32_t kMostDecimalDigits = 1000;

[[noreturn]] void ThrowCannotInfer(std::string_view cause) {
  throw SqlError(SqlState::kFeatureNotSupported, fmt::format("cannot infer columns: {}", cause))
      .WithHint("List the columns instead.");
}

Type InferredDecimal(int32_t precision, int32_t scale) {
  const bool is_sized =
      precision > 0 && precision <= kMostDecimalDigits && scale >= 0 && scale <= precision;
  return is_sized ? NumericType(precision, scale) : Type(TypeId::kNumeric);
}

// A schema may use a type in many places, or inside itself, so every step counts against limits.
class KsqlTypeInference {
 public:
  explicit KsqlTypeInference(bool keeps_case) : keeps_case_(keeps_case) {}

  Type OfAvro(const AvroNode& node, int depth) {
    Step(depth);
    if (const std::optional<Type> logical = OfAvroMeaning(node)) return *logical;
    std::vector<RecordField> fields;
    switch (node.kind) {
      case AvroKind::kBoolean:
        return TypeId::kBool;
      case AvroKind::kInt:
        return TypeId::kInt32;
      case AvroKind::kLong:
        return TypeId::kInt64;
      case AvroKind::kFloat:
      case AvroKind::kDouble:
        return TypeId::kFloat64;
      case AvroKind::kBytes:
      case AvroKind::kFixed:
        return TypeId::kBytea;
      case AvroKind::kNull:
      case AvroKind::kString:
      case AvroKind::kEnum:
        return TypeId::kText;
      case AvroKind::kMap:
        return MapType(TypeId::kText, OfAvro(node.item(), depth + 1));
      case AvroKind::kArray:
        if (!node.holds_entries()) return ArrayType(OfAvro(node.item(), depth + 1));
        return MapType(OfAvro(*node.item().fields[0].node, depth + 1),
                       OfAvro(*node.item().fields[1].node, depth + 1));
      case AvroKind::kRecord:
        for (const AvroField& field : node.fields)
          fields.push_back({field.name, OfAvro(*field.node, depth + 1)});
        break;
      case AvroKind::kUnion:
        for (const AvroNode* branch : node.alternatives())
          fields.push_back({std::string(branch->short_name()), OfAvro(*branch, depth + 1)});
        if (fields.size() <= 1) return fields.empty() ? TypeId::kText : fields.front().type;
        break;
    }
    return StructOf(std::move(fields));
  }

  Type OfMessage(const ProtoMessage& message, int depth) {
    std::vector<RecordField> fields;
    fields.reserve(message.fields.size());
    for (const ProtoField& field : message.fields)
      fields.push_back({field.name, OfProtoField(field, depth + 1)});
    return StructOf(std::move(fields));
  }

  Type OfJsonDocument(std::string_view text) {
    CheckJson(text);
    document_ = Json{text}.trimmed();
    return OfJson(document_, 0);
  }

 private:
  void Step(int depth) {
    if (depth > kMaxTypeDepth) ThrowCannotInfer("the schema contains itself, or is too deep");
    if (++steps_ > kMaxInferredKsqlFields)
      ThrowCannotInfer(fmt::format("the schema has more than {} fields", kMaxInferredKsqlFields));
  }

  Type StructOf(std::vector<RecordField> fields) const {
    std::set<std::string> names;
    for (RecordField& field : fields) {
      if (!keeps_case_) AppendUpperCaseName(std::exchange(field.name, {}), field.name);
      if (!names.insert(field.name).second)
        ThrowCannotInfer(fmt::format("two fields of the schema would be \"{}\"", field.name));
    }
    return RecordType(std::move(fields));
  }

  // Only the logical types that Kafka Connect has. The others are their numbers or strings.
  static std::optional<Type> OfAvroMeaning(const AvroNode& node) {
    if (node.is_debezium) return std::nullopt;
    if (node.meaning == AvroMeaning::kDecimal || node.meaning == AvroMeaning::kBigDecimal)
      return InferredDecimal(node.precision, node.scale);
    if (node.meaning == AvroMeaning::kDate) return TypeId::kDate;
    if (node.tick_nanos != kNanosPerMilliTick) return std::nullopt;
    if (node.meaning == AvroMeaning::kTime) return TypeId::kTime;
    if (node.meaning == AvroMeaning::kInstant) return TypeId::kTimestamp;
    return std::nullopt;
  }

  Type OfProtoField(const ProtoField& field, int depth) {
    Step(depth);
    if (field.holds_entries()) {
      return MapType(OfProtoField(field.message->fields[0], depth + 1),
                     OfProtoField(field.message->fields[1], depth + 1));
    }
    return field.repeated ? ArrayType(OfProtoValue(field, depth)) : OfProtoValue(field, depth);
  }

  Type OfProtoValue(const ProtoField& field, int depth) {
    switch (field.meaning()) {
      case ProtoMeaning::kWrapper:
        return OfProtoValue(field.message->fields[0], depth);
      case ProtoMeaning::kTimestamp:
        return TypeId::kTimestamp;
      case ProtoMeaning::kDate:
        return TypeId::kDate;
      case ProtoMeaning::kTimeOfDay:
        return TypeId::kTime;
      case ProtoMeaning::kConfluentDecimal:
        return TypeId::kNumeric;
      default:
        if (MeansJson(field.meaning())) return TypeId::kText;
        if (field.message != nullptr) return OfMessage(*field.message, depth);
    }
    switch (field.kind) {
      case ProtoKind::kDouble:
      case ProtoKind::kFloat:
        return TypeId::kFloat64;
      case ProtoKind::kInt32:
      case ProtoKind::kSint32:
      case ProtoKind::kSfixed32:
        return TypeId::kInt32;
      case ProtoKind::kBool:
        return TypeId::kBool;
      case ProtoKind::kString:
      case ProtoKind::kEnum:
        return TypeId::kText;
      case ProtoKind::kBytes:
        return TypeId::kBytea;
      default:
        return TypeId::kInt64;
    }
  }

  // What is not of one type is a STRING, which holds any JSON. kUnknown stands for null.
  Type OfJson(Json schema, int depth) {
    Step(depth);
    if (schema.kind() != JsonKind::kObject) return TypeId::kText;
    const AvroAttributes keywords(schema);
    if (const std::optional<std::string> path = keywords.Text("$ref"))
      return OfJson(Follow(*path), depth + 1);
    if (const std::optional<std::string> name = keywords.Text("type"))
      return OfJsonNamed(*name, keywords, depth);

    Type only = TypeId::kUnknown;
    for (const std::string_view keyword : {"type", "oneOf", "anyOf"}) {
      const std::optional<Json> choices = keywords.Find(keyword);
      if (!choices || choices->kind() != JsonKind::kArray) continue;
      for (JsonCursor cursor(*choices); cursor.Next();) {
        const Type type = cursor.value().kind() == JsonKind::kString
                              ? OfJsonNamed(UnquoteAvroString(cursor.value()), keywords, depth)
                              : OfJson(cursor.value(), depth + 1);
        if (type.id == TypeId::kUnknown) continue;
        only = only.id == TypeId::kUnknown || only == type ? type : TypeId::kText;
      }
    }
    if (only.id != TypeId::kUnknown) return only;
    return keywords.Find("properties") ? OfJsonObject(keywords, depth) : TypeId::kText;
  }

  Type OfJsonPart(std::optional<Json> schema, int depth) {
    const Type type = schema ? OfJson(*schema, depth + 1) : TypeId::kText;
    return type.id == TypeId::kUnknown ? TypeId::kText : type;
  }

  Type OfJsonNamed(std::string_view name, const AvroAttributes& keywords, int depth) {
    const std::string title = keywords.Text("title").value_or("");
    const std::string connect_type = keywords.Text("connect.type").value_or("");
    if (name == "null") return TypeId::kUnknown;
    if (name == "boolean") return TypeId::kBool;
    if (name == "object") return OfJsonObject(keywords, depth);
    if (name == "array") return OfJsonArray(keywords, connect_type == "map", depth);
    if (title == "org.apache.kafka.connect.data.Decimal") return OfJsonDecimal(keywords);
    if (title == "org.apache.kafka.connect.data.Date") return TypeId::kDate;
    if (title == "org.apache.kafka.connect.data.Time") return TypeId::kTime;
    if (title == "org.apache.kafka.connect.data.Timestamp") return TypeId::kTimestamp;
    if (name == "number") return TypeId::kFloat64;
    if (name != "integer") return connect_type == "bytes" ? TypeId::kBytea : TypeId::kText;
    return connect_type.empty() || connect_type == "int64" ? TypeId::kInt64 : TypeId::kInt32;
  }

  static Type OfJsonDecimal(const AvroAttributes& keywords) {
    const std::optional<Json> given = keywords.Find("connect.parameters");
    if (!given || given->kind() != JsonKind::kObject) return TypeId::kNumeric;
    const AvroAttributes parameters(*given);
    return InferredDecimal(parameters.Integer("connect.decimal.precision").value_or(0),
                           parameters.Integer("scale").value_or(0));
  }

  Type OfJsonArray(const AvroAttributes& keywords, bool is_map, int depth) {
    const Type item = OfJsonPart(keywords.Find("items"), depth);
    if (!is_map || item.id != TypeId::kRecord || RecordFields(item).size() != 2)
      return ArrayType(item);
    return MapType(RecordFields(item)[0].type, RecordFields(item)[1].type);
  }

  Type OfJsonObject(const AvroAttributes& keywords, int depth) {
    const std::optional<Json> properties = keywords.Find("properties");
    if (!properties || properties->kind() != JsonKind::kObject)
      return MapType(TypeId::kText, OfJsonPart(keywords.Find("additionalProperties"), depth));
    std::vector<std::pair<int32_t, RecordField>> indexed;
    for (JsonCursor cursor(*properties); cursor.Next();) {
      std::optional<int32_t> index;
      if (cursor.value().kind() == JsonKind::kObject)
        index = AvroAttributes(cursor.value()).Integer("connect.index");
      indexed.emplace_back(
          index.value_or(INT32_MAX),
          RecordField{UnquoteAvroString(cursor.key()), OfJsonPart(cursor.value(), depth)});
    }
    std::ranges::stable_sort(indexed, {}, [](const auto& field) { return field.first; });
    std::vector<RecordField> fields;
    fields.reserve(indexed.size());
    for (auto& [index, field] : indexed) fields.push_back(std::move(field));
    return StructOf(std::move(fields));
  }

  // As in #/definitions/address.
  Json Follow(std::string_view reference) const {
    std::optional<Json> found;
    if (reference.starts_with('#')) found = document_;
    for (std::string_view path = reference.substr(found ? 1 : 0); found && !path.empty();) {
      const std::string_view name = path.substr(1, path.find('/', 1) - 1);
      path.remove_prefix(name.size() + 1);
      found = found->kind() == JsonKind::kObject ? AvroAttributes(*found).Find(name) : std::nullopt;
    }
    if (!found) ThrowCannotInfer(fmt::format("the schema does not hold \"{}\"", reference));
    return *found;
  }

  bool keeps_case_;
  size_t steps_ = 0;
  Json document_;
};

}  // namespace

Type InferKsqlType(const RegisteredSchema& schema, std::string_view message_name, bool keeps_case) {
  KsqlTypeInference inference(keeps_case);
  if (schema.kind == SchemaKind::kAvro) return inference.OfAvro(AvroSchema(schema).root(), 0);
  if (schema.kind == SchemaKind::kProtobuf) {
    return inference.OfMessage(ProtobufSchema(schema.text, schema.references).Message(message_name),
                               0);
  }
  const Type type = inference.OfJsonDocument(schema.text);
  return type.id == TypeId::kUnknown ? TypeId::kText : type;
}

}  // namespace freshet
