// How the types of Flink SQL are held in Freshet's, where that is not one for one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sql/types/type.h"

namespace freshet {

inline constexpr int32_t kMaxDecimalPrecision = 38;

// A smallint whose modifier is its number of bits.
inline Type TinyIntType() { return {TypeId::kInt16, 8}; }

// 8, 16, 32 or 64, and 0 for what is no integer.
int IntegerBits(Type type);

inline bool IsFloat(Type type) {
  return type.id == TypeId::kFloat32 || type.id == TypeId::kFloat64;
}
inline bool IsExactNumber(Type type) {
  return IntegerBits(type) != 0 || type.id == TypeId::kNumeric;
}
inline bool IsNumber(Type type) { return IsExactNumber(type) || IsFloat(type); }

inline bool IsCharacterString(Type type) {
  return type.id == TypeId::kText || type.id == TypeId::kVarchar || type.id == TypeId::kChar;
}
inline bool IsPointInTime(Type type) {
  return IsAnyTimestamp(type) || type.id == TypeId::kDate || type.id == TypeId::kTime;
}

// Whether only PostgreSQL has it, as it has jsonb and uuid. Such a type keeps that one's casts.
bool IsForeignToFlink(Type type);

struct DecimalShape {
  int32_t whole() const { return precision - scale; }

  int32_t precision;
  int32_t scale;
};

// Of an integer or a DECIMAL. A numeric that no DECIMAL describes has none, and computes exactly.
std::optional<DecimalShape> DecimalShapeOf(Type type);

// The decimals of a second in a time or a timestamp.
inline int32_t TimePrecision(Type type) {
  return type.modifier < 0 ? kMaxTimePrecision : type.modifier;
}

inline Type YearMonthIntervalType() {
  return {TypeId::kInterval, IntervalModifier(IntervalField::kYear, IntervalField::kMonth)};
}
bool IsYearMonthInterval(Type type);

// As Flink spells it: "TIMESTAMP_LTZ(3)", "ROW<`id` INT>". A foreign type keeps its own name.
std::string FlinkTypeName(Type type);

}  // namespace freshet
