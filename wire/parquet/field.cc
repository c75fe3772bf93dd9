#include "wire/parquet/field.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <utility>

namespace freshet::parquet {
namespace {

// Of a numeric without a precision. It is the scale of a quotient or an average from 0.0001 to 1.
constexpr int kUnstatedScale = 20;

Kind KindFor(TypeId id) {
  switch (id) {
    case TypeId::kBool:
      return Kind::kBoolean;
    case TypeId::kInt16:
      return Kind::kInt16;
    case TypeId::kInt32:
      return Kind::kInt32;
    case TypeId::kInt64:
    case TypeId::kOid:
    case TypeId::kXid:
      return Kind::kInt64;
    case TypeId::kFloat32:
      return Kind::kFloat;
    case TypeId::kFloat64:
      return Kind::kDouble;
    case TypeId::kNumeric:
      return Kind::kDecimal;
    case TypeId::kBytea:
      return Kind::kBinary;
    case TypeId::kDate:
      return Kind::kDate;
    case TypeId::kTimestampTz:
      return Kind::kInstant;
    case TypeId::kTimestamp:
      return Kind::kLocalTimestamp;
    case TypeId::kArray:
      return Kind::kList;
    case TypeId::kMap:
      return Kind::kMap;
    case TypeId::kRecord:
      return Kind::kStruct;
    default:
      return Kind::kString;
  }
}

void SizeDecimal(int32_t modifier, Field& field) {
  field.precision = kMaxDecimalDigits;
  field.scale = kUnstatedScale;
  if (modifier == -1) return;
  field.scale = std::max(NumericScale(modifier), 0);
  field.precision = std::max(NumericPrecision(modifier) - NumericScale(modifier), 0) + field.scale;
  if (field.precision > kMaxDecimalDigits) field.kind = Kind::kString;
}

bool IsInteger(Kind kind) { return kind >= Kind::kInt8 && kind <= Kind::kInt64; }

}  // namespace

Field FieldFor(std::string name, Type type) {
  Field field{.name = std::move(name), .kind = KindFor(type.id)};
  if (field.kind == Kind::kDecimal) SizeDecimal(type.modifier, field);
  if (field.kind == Kind::kList) field.children = {FieldFor("element", ElementType(type))};
  if (field.kind == Kind::kMap) {
    field.children = {FieldFor("key", MapKeyType(type)), FieldFor("value", MapValueType(type))};
    field.children[0].is_nullable = false;
  }
  if (field.kind == Kind::kStruct) {
    for (const RecordField& part : RecordFields(type))
      field.children.push_back(FieldFor(part.name, part.type));
  }
  return field;
}

bool Takes(const Field& field, Type type) {
  const Kind own = KindFor(type.id);
  if (field.kind != own) {
    return (IsInteger(own) && (IsInteger(field.kind) || field.kind == Kind::kDecimal)) ||
           (own == Kind::kFloat && field.kind == Kind::kDouble) ||
           (own == Kind::kDecimal && field.kind == Kind::kString) ||
           (own == Kind::kLocalTimestamp && field.kind == Kind::kInstant);
  }
  if (own == Kind::kList) return Takes(field.children[0], ElementType(type));
  if (own == Kind::kMap)
    return Takes(field.children[0], MapKeyType(type)) &&
           Takes(field.children[1], MapValueType(type));
  if (own != Kind::kStruct) return true;
  return !field.children.empty() &&
         std::ranges::equal(
             field.children, RecordFields(type), [](const Field& child, const RecordField& part) {
               return absl::EqualsIgnoreCase(child.name, part.name) && Takes(child, part.type);
             });
}

Physical PhysicalOf(const Field& leaf) {
  switch (leaf.kind) {
    case Kind::kBoolean:
      return Physical::kBoolean;
    case Kind::kInt8:
    case Kind::kInt16:
    case Kind::kInt32:
    case Kind::kDate:
      return Physical::kInt32;
    case Kind::kInt64:
    case Kind::kInstant:
    case Kind::kLocalTimestamp:
      return Physical::kInt64;
    case Kind::kFloat:
      return Physical::kFloat;
    case Kind::kDouble:
      return Physical::kDouble;
    case Kind::kDecimal:
      if (leaf.precision <= 9) return Physical::kInt32;
      return leaf.precision <= 18 ? Physical::kInt64 : Physical::kFixedBytes;
    default:
      return Physical::kByteArray;
  }
}

}  // namespace freshet::parquet
