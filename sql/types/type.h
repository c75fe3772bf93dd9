// SQL types, and the C++ type that holds each one's values in a column.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "sql/types/datetime.h"
#include "sql/types/numeric.h"

namespace freshet {

// The numbers are stored: add, never renumber.
enum class TypeId : uint8_t {
  kUnknown = 0,       // A quoted literal, NULL or parameter that the binder is yet to type.
  kBool = 1,          // bool
  kInt16 = 2,         // int16_t
  kInt32 = 3,         // int32_t
  kInt64 = 4,         // int64_t
  kFloat32 = 5,       // float
  kFloat64 = 6,       // double
  kNumeric = 7,       // Numeric
  kText = 8,          // std::string_view, valid UTF-8 without NUL
  kVarchar = 9,       // std::string_view
  kDate = 10,         // Date
  kTimestamp = 11,    // Timestamp
  kTimestampTz = 12,  // TimestampTz
  kInterval = 13,     // Interval
};

struct Type {
  Type() = default;
  Type(TypeId type_id, int32_t type_modifier = -1)  // NOLINT(google-explicit-constructor)
      : id(type_id), modifier(type_modifier) {}
  bool operator==(const Type&) const = default;

  TypeId id = TypeId::kUnknown;
  int32_t modifier = -1;  // PostgreSQL's typmod, as the protocol sends it; -1 for none.
};

Type NumericType(int precision, int scale);  // These three throw on a modifier out of range.
Type VarcharType(int length);
Type TimestampType(TypeId id, int precision);  // A precision past 6 is 6, as in PostgreSQL.

inline int32_t VarcharLength(int32_t modifier) { return modifier - 4; }

std::string TypeName(Type type);            // As in messages: "character varying(8)".
std::string_view ShortTypeName(TypeId id);  // As in pg_type, and as a cast's column name: "int8".
uint32_t TypeOid(TypeId id);
std::optional<TypeId> TypeFromOid(uint32_t oid);
int16_t TypeLength(TypeId id);  // As in pg_type: the bytes of a value, or negative if they vary.

// Calls visit(std::type_identity<T>()) with the C++ type of the values. Dates and timestamps
// are visited as the integers that they hold, so that a kernel is compiled once a layout.
template <typename Visit>
decltype(auto) VisitPhysical(TypeId id, Visit&& visit) {
  switch (id) {
    case TypeId::kBool:
      return visit(std::type_identity<bool>());
    case TypeId::kInt16:
      return visit(std::type_identity<int16_t>());
    case TypeId::kInt32:
    case TypeId::kDate:
      return visit(std::type_identity<int32_t>());
    case TypeId::kInt64:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return visit(std::type_identity<int64_t>());
    case TypeId::kFloat32:
      return visit(std::type_identity<float>());
    case TypeId::kFloat64:
      return visit(std::type_identity<double>());
    case TypeId::kNumeric:
      return visit(std::type_identity<Numeric>());
    case TypeId::kInterval:
      return visit(std::type_identity<Interval>());
    case TypeId::kUnknown:
    case TypeId::kText:
    case TypeId::kVarchar:
      break;
  }
  return visit(std::type_identity<std::string_view>());
}

inline size_t ValueWidth(TypeId id) {
  return VisitPhysical(id, []<typename T>(std::type_identity<T>) { return sizeof(T); });
}

// Whether two values can be equal and yet print differently, as 2.5 and 2.50 do.
inline bool HasSeveralForms(Type type) {
  return (type.id == TypeId::kNumeric && type.modifier < 0) || type.id == TypeId::kFloat32 ||
         type.id == TypeId::kFloat64 || type.id == TypeId::kInterval;
}

}  // namespace freshet
