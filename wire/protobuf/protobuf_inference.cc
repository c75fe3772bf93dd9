#include "wire/protobuf/protobuf_inference.h"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "sql/types/sql_error.h"

namespace freshet {
namespace {

// A type may be used in many places, so a short schema can unfold into any number of fields. A
// message past either of these is jsonb.
constexpr size_t kMaxInferredStructDepth = 16;
constexpr size_t kMaxInferredStructFields = 10'000;  // In all the columns together.

bool ContainsItself(const ProtoMessage& message) {
  std::set<const ProtoMessage*> seen;
  std::vector<const ProtoMessage*> pending = {&message};
  while (!pending.empty()) {
    const ProtoMessage* next = pending.back();
    pending.pop_back();
    for (const ProtoField& field : next->fields) {
      if (field.message == &message) return true;
      if (field.message != nullptr && seen.insert(field.message).second)
        pending.push_back(field.message);
    }
  }
  return false;
}

class ProtoTypeInference {
 public:
  Type OfField(const ProtoField& field, size_t depth) {
    if (field.is_map()) {
      const std::vector<ProtoField>& entry = field.message->fields;
      return MapType(OfOne(entry[0], depth), OfOne(entry[1], depth));
    }
    return field.repeated ? ArrayType(OfOne(field, depth)) : OfOne(field, depth);
  }

 private:
  Type OfOne(const ProtoField& field, size_t depth) {
    switch (field.kind) {
      case ProtoKind::kDouble:
        return TypeId::kFloat64;
      case ProtoKind::kFloat:
        return TypeId::kFloat32;
      case ProtoKind::kInt32:
      case ProtoKind::kSint32:
      case ProtoKind::kSfixed32:
        return TypeId::kInt32;
      case ProtoKind::kInt64:
      case ProtoKind::kSint64:
      case ProtoKind::kSfixed64:
      case ProtoKind::kUint32:
      case ProtoKind::kFixed32:
        return TypeId::kInt64;
      case ProtoKind::kUint64:
      case ProtoKind::kFixed64:
        return NumericType(20, 0);
      case ProtoKind::kBool:
        return TypeId::kBool;
      case ProtoKind::kString:
      case ProtoKind::kEnum:
        return TypeId::kText;
      case ProtoKind::kBytes:
        return TypeId::kBytea;
      default:
        return OfMessage(*field.message, depth);
    }
  }

  Type OfMessage(const ProtoMessage& message, size_t depth) {
    switch (message.meaning) {
      case ProtoMeaning::kNone:
        return OfStruct(message, depth);
      case ProtoMeaning::kWrapper:
        return OfOne(message.fields[0], depth);
      case ProtoMeaning::kTimestamp:
        return TypeId::kTimestampTz;
      case ProtoMeaning::kDuration:
        return TypeId::kInterval;
      case ProtoMeaning::kDate:
        return TypeId::kDate;
      case ProtoMeaning::kTimeOfDay:
        return TypeId::kTime;
      case ProtoMeaning::kConfluentDecimal:
      case ProtoMeaning::kGoogleDecimal:
        return TypeId::kNumeric;
      default:
        return TypeId::kJsonb;
    }
  }

  Type OfStruct(const ProtoMessage& message, size_t depth) {
    const bool fits = depth < kMaxInferredStructDepth && message.fields.size() <= fields_left_;
    if (!fits || message.fields.empty()) return TypeId::kJsonb;
    fields_left_ -= message.fields.size();
    if (ContainsItself(message)) return TypeId::kJsonb;
    std::vector<RecordField> fields;
    fields.reserve(message.fields.size());
    for (const ProtoField& field : message.fields)
      fields.push_back({field.name, OfField(field, depth + 1)});
    return RecordType(std::move(fields));
  }

  size_t fields_left_ = kMaxInferredStructFields;
};

}  // namespace

std::vector<MessageField> InferProtobufFields(const ProtoMessage& message) {
  if (message.fields.empty()) {
    throw SqlError(SqlState::kInvalidTableDefinition,
                   fmt::format("cannot infer columns from message \"{}\", which has no fields",
                               message.full_name));
  }
  ProtoTypeInference inference;
  std::vector<MessageField> fields;
  fields.reserve(message.fields.size());
  for (const ProtoField& field : message.fields)
    fields.push_back({field.name, inference.OfField(field, 0)});
  return fields;
}

}  // namespace freshet
