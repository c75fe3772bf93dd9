#include "sql/functions/flink_types.h"

#include <fmt/core.h>

#include "sql/types/nested.h"

namespace freshet {
namespace {

std::string RowTypeName(Type type) {
  std::string fields;
  for (const RecordField& field : RecordFields(type)) {
    if (!fields.empty()) fields += ", ";
    fields += '`';
    for (const char character : field.name) fields.append(character == '`' ? 2 : 1, character);
    fields += "` " + FlinkTypeName(field.type);
  }
  return fmt::format("ROW<{}>", fields);
}

std::string DecimalTypeName(Type type) {
  const std::optional<DecimalShape> shape = DecimalShapeOf(type);
  if (!shape) return TypeName(type);
  return fmt::format("DECIMAL({}, {})", shape->precision, shape->scale);
}

}  // namespace

int IntegerBits(Type type) {
  if (type.id == TypeId::kInt16) return type == TinyIntType() ? 8 : 16;
  if (type.id == TypeId::kInt32) return 32;
  return type.id == TypeId::kInt64 ? 64 : 0;
}

bool IsForeignToFlink(Type type) {
  return !IsNumber(type) && !IsCharacterString(type) && !IsPointInTime(type) &&
         !IsNested(type.id) && type.id != TypeId::kBool && type.id != TypeId::kBytea &&
         type.id != TypeId::kInterval && type.id != TypeId::kUnknown;
}

std::optional<DecimalShape> DecimalShapeOf(Type type) {
  switch (IntegerBits(type)) {
    case 8:
      return DecimalShape{3, 0};
    case 16:
      return DecimalShape{5, 0};
    case 32:
      return DecimalShape{10, 0};
    case 64:
      return DecimalShape{19, 0};
    default:
      break;
  }
  if (type.id != TypeId::kNumeric || type.modifier < 0) return std::nullopt;
  const DecimalShape shape{NumericPrecision(type.modifier), NumericScale(type.modifier)};
  if (shape.precision > kMaxDecimalPrecision || shape.scale < 0 || shape.whole() < 0) return {};
  return shape;
}

bool IsYearMonthInterval(Type type) {
  return type.id == TypeId::kInterval &&
         IntervalQualifierOf(type.modifier).last <= IntervalField::kMonth;
}

std::string FlinkTypeName(Type type) {
  switch (type.id) {
    case TypeId::kUnknown:
      return "NULL";
    case TypeId::kBool:
      return "BOOLEAN";
    case TypeId::kInt16:
      return type == TinyIntType() ? "TINYINT" : "SMALLINT";
    case TypeId::kInt32:
      return "INT";
    case TypeId::kInt64:
      return "BIGINT";
    case TypeId::kFloat32:
      return "FLOAT";
    case TypeId::kFloat64:
      return "DOUBLE";
    case TypeId::kNumeric:
      return DecimalTypeName(type);
    case TypeId::kText:
    case TypeId::kVarchar:
    case TypeId::kChar:
      if (type.modifier < 0) return "STRING";
      return fmt::format("{}({})", type.id == TypeId::kChar ? "CHAR" : "VARCHAR",
                         VarcharLength(type.modifier));
    case TypeId::kBytea:
      return "BYTES";
    case TypeId::kDate:
      return "DATE";
    case TypeId::kTime:
      return fmt::format("TIME({})", TimePrecision(type));
    case TypeId::kTimestamp:
      return fmt::format("TIMESTAMP({})", TimePrecision(type));
    case TypeId::kTimestampTz:
      return fmt::format("TIMESTAMP_LTZ({})", TimePrecision(type));
    case TypeId::kInterval:
      return IsYearMonthInterval(type) ? "INTERVAL MONTH" : "INTERVAL SECOND(3)";
    case TypeId::kArray:
      return fmt::format("ARRAY<{}>", FlinkTypeName(ElementType(type)));
    case TypeId::kMap:
      return fmt::format("MAP<{}, {}>", FlinkTypeName(MapKeyType(type)),
                         FlinkTypeName(MapValueType(type)));
    case TypeId::kRecord:
      return RowTypeName(type);
    default:
      return TypeName(type);
  }
}

}  // namespace freshet
