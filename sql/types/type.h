// SQL types, and the C++ type that holds each one's values in a column.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "sql/types/datetime.h"
#include "sql/types/numeric.h"

namespace freshet {

// No value of a type that holds other values, and no bytea or JSON, is larger than this.
inline constexpr size_t kMaxValueBytes = size_t{256} << 20;

// Of arrays, records and maps inside one another.
inline constexpr int kMaxTypeDepth = 64;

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
  kTime = 14,         // Time
  kEnum = 15,         // int32_t, the place of its label

  // These are all held as a std::string_view of bytes, which may include NUL. Each has a wrapper of
  // that layout, for the signatures of functions. No bytes at all are a value of each.
  kChar = 16,      // Char (byte_strings.h)
  kBytea = 17,     // Bytea
  kUuid = 18,      // Uuid
  kJsonPath = 19,  // JsonPath
  kJson = 20,      // Json (json.h)
  kJsonb = 21,     // Jsonb (jsonb.h)
  kArray = 22,     // Array (array.h)
  kRecord = 23,    // Record (record.h); in a signature, any record
  kMap = 24,       // Map (map.h); in a signature, any map

  // These appear only in signatures. No column has one.
  kAny = 25,  // Any type, whatever the other arguments are.
  kAnyElement = 26,
  kAnyArray = 27,  // An array of kAnyElement.
  kAnyNonArray = 28,
  kAnyEnum = 29,
  kAnyCompatible = 30,  // The common type of such arguments, to which they are cast.
  kAnyCompatibleArray = 31,
  kAnyMap = 32,  // A map from kMapKey to kMapValue.
  kMapKey = 33,
  kMapValue = 34,

  // The types of PostgreSQL's catalogs. oid.h has their wrappers.
  kOid = 35,       // Oid, an int64_t that holds 32 bits without a sign
  kXid = 36,       // Xid, likewise
  kName = 37,      // SqlName, held as text is
  kByteChar = 38,  // ByteChar: "char"
  kVoid = 39,      // Void
  kNodeTree = 40,  // NodeTree: pg_node_tree
  kAclItem = 41,   // AclItem
  kInet = 42,      // Inet (inet.h)
  kRegClass = 43,  // Reg<kRegClass>, and so on
  kRegType = 44,
  kRegProc = 45,
  kRegProcedure = 46,
  kRegNamespace = 47,
  kRegRole = 48,
};

inline bool IsPseudoType(TypeId id) { return id >= TypeId::kAny && id <= TypeId::kMapValue; }
inline bool IsRegType(TypeId id) { return id >= TypeId::kRegClass && id <= TypeId::kRegRole; }

// Whether the id alone does not say which type it is.
inline bool NeedsDetails(TypeId id) {
  return id == TypeId::kEnum || id == TypeId::kArray || id == TypeId::kRecord || id == TypeId::kMap;
}

struct TypeDetails;

// Beware that Type(type.id) drops the details along with the modifier: use WithoutModifier.
struct Type {
  Type() = default;
  Type(TypeId type_id, int32_t type_modifier = -1)  // NOLINT(google-explicit-constructor)
      : id(type_id), modifier(type_modifier) {}
  bool operator==(const Type&) const = default;

  TypeId id = TypeId::kUnknown;

  // PostgreSQL's typmod, as the protocol sends it; -1 for none. An array's is that of its elements.
  int32_t modifier = -1;

  // Set if NeedsDetails. Equal details have one address, and last as long as the process.
  const TypeDetails* details = nullptr;
};

inline Type WithoutModifier(Type type) {
  type.modifier = -1;
  return type;
}

inline bool IsAnyTimestamp(Type type) {
  return type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz;
}

struct RecordField {
  std::string name;
  Type type;
  bool operator==(const RecordField&) const = default;
};

// What CREATE TYPE gives a type. An anonymous record has an empty name and no OIDs.
struct TypeDeclaration {
  std::string name;
  uint32_t oid = 0;
  uint32_t array_oid = 0;
  bool operator==(const TypeDeclaration&) const = default;
};

Type NumericType(int precision, int scale);  // These four throw on a modifier out of range.
Type VarcharType(int length);
Type CharType(int length);
Type TimestampType(TypeId id, int precision);  // Of kTime too. A precision past 6 is 6.

// These may be called on any thread, and throw past kMaxTypeDepth. SQL has no array of arrays, as
// int[][] is int[], but functions that return sets and aggregates that collect use them.
Type ArrayType(Type element);
Type RecordType(std::vector<RecordField> fields, TypeDeclaration declaration = {});
Type MapType(Type key, Type value);  // Throws unless the key IsComparable.
Type EnumType(std::vector<std::string> labels, TypeDeclaration declaration);

// int2vector and oidvector: arrays with a declaration. Their subscripts start at 0, they hold no
// NULL, and they print as "2 5".
Type Int2VectorType();
Type OidVectorType();
bool IsVectorType(Type type);

Type ElementType(Type array);
std::span<const RecordField> RecordFields(Type record);
Type MapKeyType(Type map);
Type MapValueType(Type map);
std::span<const std::string> EnumLabels(Type type);
const TypeDeclaration& DeclarationOf(Type type);  // Of an enum, a named record or a vector.

inline int32_t VarcharLength(int32_t modifier) { return modifier - 4; }  // Of char(n) too.

std::string TypeName(Type type);  // As in messages: "character varying(8)", "integer[]".

// As in pg_type, and as a cast's column name: "int8". An array goes by its element's.
std::string_view ShortTypeName(Type type);
std::optional<TypeId> TypeFromShortName(std::string_view name);  // Of those that need no details.

uint32_t TypeOid(Type type);                    // Clients see a map as text.
std::optional<Type> TypeFromOid(uint32_t oid);  // Of built-in types and their arrays.
int16_t TypeLength(TypeId id);  // As in pg_type: the bytes of a value, or negative if they vary.

// Whether SQL may compare, group and sort it: json, jsonpath and what holds them it may not. Every
// type has a key encoding all the same.
bool IsComparable(Type type);

// Whether two values can be equal and yet print differently, as 2.5 and 2.50 do.
bool HasSeveralForms(Type type);

// Whether compare.h, given the physical type, orders the values as SQL does. For the other types
// there is value_order.h.
inline bool HasPhysicalOrder(TypeId id) {
  return id != TypeId::kChar && (id < TypeId::kJsonb || id > TypeId::kMap);
}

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
    case TypeId::kEnum:
      return visit(std::type_identity<int32_t>());
    case TypeId::kInt64:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
    case TypeId::kTime:
    case TypeId::kOid:
    case TypeId::kXid:
      return visit(std::type_identity<int64_t>());
    case TypeId::kFloat32:
      return visit(std::type_identity<float>());
    case TypeId::kFloat64:
      return visit(std::type_identity<double>());
    case TypeId::kNumeric:
      return visit(std::type_identity<Numeric>());
    case TypeId::kInterval:
      return visit(std::type_identity<Interval>());
    default:
      return visit(std::type_identity<std::string_view>());
  }
}

inline size_t ValueWidth(TypeId id) {
  return VisitPhysical(id, []<typename T>(std::type_identity<T>) { return sizeof(T); });
}

}  // namespace freshet
