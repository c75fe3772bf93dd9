#include "sql/types/type.h"

#include <fmt/core.h>

#include <algorithm>

#include "sql/types/sql_error.h"

namespace freshet {
namespace {

constexpr int kMaxNumericPrecision = 1000;
constexpr int kMaxVarcharLength = 10 << 20;

// PostgreSQL's modifiers of numeric and varchar include the size of its length word.
constexpr int32_t kModifierOffset = 4;

struct TypeFacts {
  TypeId id;
  uint32_t oid;
  int16_t length;
  std::string_view short_name;
  std::string_view name;
};

// In the order of TypeId.
constexpr TypeFacts kTypes[] = {
    {TypeId::kUnknown, 705, -2, "unknown", "unknown"},
    {TypeId::kBool, 16, 1, "bool", "boolean"},
    {TypeId::kInt16, 21, 2, "int2", "smallint"},
    {TypeId::kInt32, 23, 4, "int4", "integer"},
    {TypeId::kInt64, 20, 8, "int8", "bigint"},
    {TypeId::kFloat32, 700, 4, "float4", "real"},
    {TypeId::kFloat64, 701, 8, "float8", "double precision"},
    {TypeId::kNumeric, 1700, -1, "numeric", "numeric"},
    {TypeId::kText, 25, -1, "text", "text"},
    {TypeId::kVarchar, 1043, -1, "varchar", "character varying"},
    {TypeId::kDate, 1082, 4, "date", "date"},
    {TypeId::kTimestamp, 1114, 8, "timestamp", "timestamp without time zone"},
    {TypeId::kTimestampTz, 1184, 8, "timestamptz", "timestamp with time zone"},
    {TypeId::kInterval, 1186, 16, "interval", "interval"},
};

const TypeFacts& FactsOf(TypeId id) { return kTypes[static_cast<size_t>(id)]; }

[[noreturn]] void ThrowBadModifier(std::string message) {
  throw SqlError(SqlState::kInvalidParameterValue, std::move(message));
}

std::string IntervalTypeName(int32_t modifier) {
  constexpr std::string_view kFields[] = {"year", "month", "day", "hour", "minute", "second"};
  const auto [first, last, precision] = IntervalQualifierOf(modifier);
  std::string name = "interval";
  if (first != IntervalField::kYear || last != IntervalField::kSecond) {
    name += fmt::format(" {}", kFields[static_cast<size_t>(first)]);
    if (last != first) name += fmt::format(" to {}", kFields[static_cast<size_t>(last)]);
  }
  if (precision >= 0) name += fmt::format("({})", precision);
  return name;
}

}  // namespace

Type NumericType(int precision, int scale) {
  if (precision < 1 || precision > kMaxNumericPrecision) {
    ThrowBadModifier(fmt::format("NUMERIC precision {} must be between 1 and {}", precision,
                                 kMaxNumericPrecision));
  }
  if (scale < -kMaxNumericPrecision || scale > kMaxNumericPrecision) {
    ThrowBadModifier(
        fmt::format("NUMERIC scale {0} must be between -{1} and {1}", scale, kMaxNumericPrecision));
  }
  return {TypeId::kNumeric, (precision << 16 | (scale & 0x7ff)) + kModifierOffset};
}

Type VarcharType(int length) {
  if (length < 1) ThrowBadModifier("length for type varchar must be at least 1");
  if (length > kMaxVarcharLength)
    ThrowBadModifier(fmt::format("length for type varchar cannot exceed {}", kMaxVarcharLength));
  return {TypeId::kVarchar, length + kModifierOffset};
}

Type TimestampType(TypeId id, int precision) {
  if (precision < 0) {
    ThrowBadModifier(fmt::format("TIMESTAMP({}){} precision must not be negative", precision,
                                 id == TypeId::kTimestampTz ? " WITH TIME ZONE" : ""));
  }
  return {id, std::min(precision, kMaxTimePrecision)};
}

std::string TypeName(Type type) {
  const std::string_view name = FactsOf(type.id).name;
  if (type.modifier < 0) return std::string(name);
  switch (type.id) {
    case TypeId::kNumeric:
      return fmt::format("{}({},{})", name, NumericPrecision(type.modifier),
                         NumericScale(type.modifier));
    case TypeId::kVarchar:
      return fmt::format("{}({})", name, VarcharLength(type.modifier));
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return fmt::format("timestamp({}){}", type.modifier, name.substr(name.find(' ')));
    case TypeId::kInterval:
      return IntervalTypeName(type.modifier);
    default:
      return std::string(name);
  }
}

std::string_view ShortTypeName(TypeId id) { return FactsOf(id).short_name; }
uint32_t TypeOid(TypeId id) { return FactsOf(id).oid; }
int16_t TypeLength(TypeId id) { return FactsOf(id).length; }

std::optional<TypeId> TypeFromOid(uint32_t oid) {
  for (const TypeFacts& facts : kTypes) {
    if (facts.oid == oid) return facts.id;
  }
  return std::nullopt;
}

}  // namespace freshet
