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
  uint32_t array_oid;
  int16_t length;
  std::string_view short_name;
  std::string_view name;
};

// In the order of TypeId. What PostgreSQL has no type for goes by the OIDs of text.
constexpr TypeFacts kTypes[] = {
    {TypeId::kUnknown, 705, 1009, -2, "unknown", "unknown"},
    {TypeId::kBool, 16, 1000, 1, "bool", "boolean"},
    {TypeId::kInt16, 21, 1005, 2, "int2", "smallint"},
    {TypeId::kInt32, 23, 1007, 4, "int4", "integer"},
    {TypeId::kInt64, 20, 1016, 8, "int8", "bigint"},
    {TypeId::kFloat32, 700, 1021, 4, "float4", "real"},
    {TypeId::kFloat64, 701, 1022, 8, "float8", "double precision"},
    {TypeId::kNumeric, 1700, 1231, -1, "numeric", "numeric"},
    {TypeId::kText, 25, 1009, -1, "text", "text"},
    {TypeId::kVarchar, 1043, 1015, -1, "varchar", "character varying"},
    {TypeId::kDate, 1082, 1182, 4, "date", "date"},
    {TypeId::kTimestamp, 1114, 1115, 8, "timestamp", "timestamp without time zone"},
    {TypeId::kTimestampTz, 1184, 1185, 8, "timestamptz", "timestamp with time zone"},
    {TypeId::kInterval, 1186, 1187, 16, "interval", "interval"},
    {TypeId::kTime, 1083, 1183, 8, "time", "time without time zone"},
    {TypeId::kEnum, 3500, 2277, 4, "anyenum", "anyenum"},
    {TypeId::kChar, 1042, 1014, -1, "bpchar", "character"},
    {TypeId::kBytea, 17, 1001, -1, "bytea", "bytea"},
    {TypeId::kUuid, 2950, 2951, 16, "uuid", "uuid"},
    {TypeId::kJsonPath, 4072, 4073, -1, "jsonpath", "jsonpath"},
    {TypeId::kJson, 114, 199, -1, "json", "json"},
    {TypeId::kJsonb, 3802, 3807, -1, "jsonb", "jsonb"},
    {TypeId::kArray, 2277, 1009, -1, "anyarray", "anyarray"},
    {TypeId::kRecord, 2249, 2287, -1, "record", "record"},
    {TypeId::kMap, 25, 1009, -1, "map", "map"},
    {TypeId::kAny, 2276, 0, 4, "any", "\"any\""},
    {TypeId::kAnyElement, 2283, 0, 4, "anyelement", "anyelement"},
    {TypeId::kAnyArray, 2277, 0, -1, "anyarray", "anyarray"},
    {TypeId::kAnyNonArray, 2776, 0, 4, "anynonarray", "anynonarray"},
    {TypeId::kAnyEnum, 3500, 0, 4, "anyenum", "anyenum"},
    {TypeId::kAnyCompatible, 5077, 0, 4, "anycompatible", "anycompatible"},
    {TypeId::kAnyCompatibleArray, 5078, 0, -1, "anycompatiblearray", "anycompatiblearray"},
    {TypeId::kAnyMap, 25, 0, -1, "anymap", "anymap"},
    {TypeId::kMapKey, 25, 0, -1, "anykey", "anykey"},
    {TypeId::kMapValue, 25, 0, -1, "anyvalue", "anyvalue"},
    {TypeId::kOid, 26, 1028, 4, "oid", "oid"},
    {TypeId::kXid, 28, 1011, 4, "xid", "xid"},
    {TypeId::kName, 19, 1003, 64, "name", "name"},
    {TypeId::kByteChar, 18, 1002, 1, "char", "\"char\""},
    {TypeId::kVoid, 2278, 0, 4, "void", "void"},
    {TypeId::kNodeTree, 194, 0, -1, "pg_node_tree", "pg_node_tree"},
    {TypeId::kAclItem, 1033, 1034, 12, "aclitem", "aclitem"},
    {TypeId::kInet, 869, 1041, -1, "inet", "inet"},
    {TypeId::kRegClass, 2205, 2210, 4, "regclass", "regclass"},
    {TypeId::kRegType, 2206, 2211, 4, "regtype", "regtype"},
    {TypeId::kRegProc, 24, 1008, 4, "regproc", "regproc"},
    {TypeId::kRegProcedure, 2202, 2207, 4, "regprocedure", "regprocedure"},
    {TypeId::kRegNamespace, 4089, 4090, 4, "regnamespace", "regnamespace"},
    {TypeId::kRegRole, 4096, 4097, 4, "regrole", "regrole"},
};

bool IsWholeType(TypeId id) { return !NeedsDetails(id) && !IsPseudoType(id); }

bool IsPlainArray(Type type) {
  return type.id == TypeId::kArray && type.details != nullptr && !IsVectorType(type);
}

const TypeFacts& FactsOf(TypeId id) { return kTypes[static_cast<size_t>(id)]; }

[[noreturn]] void ThrowBadModifier(std::string message) {
  throw SqlError(SqlState::kInvalidParameterValue, std::move(message));
}

Type StringType(TypeId id, std::string_view name, int length) {
  if (length < 1) ThrowBadModifier(fmt::format("length for type {} must be at least 1", name));
  if (length > kMaxVarcharLength)
    ThrowBadModifier(fmt::format("length for type {} cannot exceed {}", name, kMaxVarcharLength));
  return {id, length + kModifierOffset};
}

std::string DetailedTypeName(Type type) {
  if (type.id == TypeId::kArray && !IsVectorType(type)) return TypeName(ElementType(type)) + "[]";
  if (type.id == TypeId::kMap)
    return fmt::format("map({}, {})", TypeName(MapKeyType(type)), TypeName(MapValueType(type)));
  return std::string(ShortTypeName(type));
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

Type VarcharType(int length) { return StringType(TypeId::kVarchar, "varchar", length); }
Type CharType(int length) { return StringType(TypeId::kChar, "char", length); }

Type TimestampType(TypeId id, int precision) {
  if (precision < 0) {
    ThrowBadModifier(fmt::format("{}({}){} precision must not be negative",
                                 id == TypeId::kTime ? "TIME" : "TIMESTAMP", precision,
                                 id == TypeId::kTimestampTz ? " WITH TIME ZONE" : ""));
  }
  return {id, std::min(precision, kMaxTimePrecision)};
}

std::string TypeName(Type type) {
  if (type.details != nullptr) return DetailedTypeName(type);
  const std::string_view name = FactsOf(type.id).name;
  if (type.modifier < 0) return std::string(name);
  switch (type.id) {
    case TypeId::kNumeric:
      return fmt::format("{}({},{})", name, NumericPrecision(type.modifier),
                         NumericScale(type.modifier));
    case TypeId::kVarchar:
    case TypeId::kChar:
      return fmt::format("{}({})", name, VarcharLength(type.modifier));
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
    case TypeId::kTime: {
      const size_t space = name.find(' ');
      return fmt::format("{}({}){}", name.substr(0, space), type.modifier, name.substr(space));
    }
    case TypeId::kInterval:
      return IntervalTypeName(type.modifier);
    default:
      return std::string(name);
  }
}

std::string_view ShortTypeName(Type type) {
  if (IsPlainArray(type)) return ShortTypeName(ElementType(type));
  const std::string_view declared = DeclarationOf(type).name;
  return declared.empty() ? FactsOf(type.id).short_name : declared;
}

std::optional<TypeId> TypeFromShortName(std::string_view name) {
  for (const TypeFacts& facts : kTypes) {
    if (IsWholeType(facts.id) && facts.short_name == name) return facts.id;
  }
  return std::nullopt;
}

uint32_t TypeOid(Type type) {
  if (IsPlainArray(type)) {
    const Type element = ElementType(type);
    const uint32_t declared = DeclarationOf(element).array_oid;
    return declared != 0 ? declared : FactsOf(element.id).array_oid;
  }
  const uint32_t declared = DeclarationOf(type).oid;
  return declared != 0 ? declared : FactsOf(type.id).oid;
}

std::optional<Type> TypeFromOid(uint32_t oid) {
  if (oid == 0) return std::nullopt;
  for (const Type vector : {Int2VectorType(), OidVectorType()}) {
    if (TypeOid(vector) == oid) return vector;
  }
  for (const TypeFacts& facts : kTypes) {
    if (!IsWholeType(facts.id)) continue;
    if (facts.oid == oid) return facts.id;
    if (facts.array_oid == oid && facts.id != TypeId::kUnknown) return ArrayType(facts.id);
  }
  return std::nullopt;
}

int16_t TypeLength(TypeId id) { return FactsOf(id).length; }

}  // namespace freshet
