#include "sql/catalog/operator_classes.h"

#include <fmt/core.h>

#include <algorithm>

#include "sql/types/sql_error.h"

namespace freshet {
namespace {

constexpr OperatorClass kOperatorClasses[] = {
    {1978, "int4_ops", 1976, "integer_ops", TypeId::kInt32},
    {1979, "int2_ops", 1976, "integer_ops", TypeId::kInt16},
    {1981, "oid_ops", 1989, "oid_ops", TypeId::kOid},
    {3122, "date_ops", 434, "datetime_ops", TypeId::kDate},
    {3123, "float8_ops", 1970, "float_ops", TypeId::kFloat64},
    {3124, "int8_ops", 1976, "integer_ops", TypeId::kInt64},
    {3125, "numeric_ops", 1988, "numeric_ops", TypeId::kNumeric},
    {3126, "text_ops", 1994, "text_ops", TypeId::kText},
    {3127, "timestamptz_ops", 434, "datetime_ops", TypeId::kTimestampTz},
    {3128, "timestamp_ops", 434, "datetime_ops", TypeId::kTimestamp},
    {4217, "text_pattern_ops", 2095, "text_pattern_ops", TypeId::kText, false},
    {4218, "varchar_pattern_ops", 2095, "text_pattern_ops", TypeId::kText, false},
    {4219, "bpchar_pattern_ops", 2097, "bpchar_pattern_ops", TypeId::kChar, false},
    {10000, "array_ops", 397, "array_ops", TypeId::kArray},
    {10003, "bool_ops", 424, "bool_ops", TypeId::kBool},
    {10004, "bpchar_ops", 426, "bpchar_ops", TypeId::kChar},
    {10006, "bytea_ops", 428, "bytea_ops", TypeId::kBytea},
    {10007, "char_ops", 429, "char_ops", TypeId::kByteChar},
    {10012, "float4_ops", 1970, "float_ops", TypeId::kFloat32},
    {10015, "inet_ops", 1974, "network_ops", TypeId::kInet},
    {10022, "interval_ops", 1982, "interval_ops", TypeId::kInterval},
    {10028, "name_ops", 1994, "text_ops", TypeId::kName},
    {10034, "record_ops", 2994, "record_ops", TypeId::kRecord},
    {10038, "time_ops", 1996, "time_ops", TypeId::kTime},
    {10044, "varchar_ops", 1994, "text_ops", TypeId::kText, false},
    {10065, "uuid_ops", 2968, "uuid_ops", TypeId::kUuid},
    {10069, "enum_ops", 3522, "enum_ops", TypeId::kEnum},
    {10088, "jsonb_ops", 4033, "jsonb_ops", TypeId::kJsonb},
};

TypeId IndexedAs(Type type) {
  if (type.id == TypeId::kVarchar) return TypeId::kText;
  return IsRegType(type.id) ? TypeId::kOid : type.id;
}

}  // namespace

std::span<const OperatorClass> OperatorClasses() { return kOperatorClasses; }

const OperatorClass* FindOperatorClass(std::string_view name, Type type) {
  const auto* found = std::ranges::find_if(kOperatorClasses, [&](const OperatorClass& listed) {
    return name.empty() ? listed.is_default && listed.type == IndexedAs(type) : listed.name == name;
  });
  return found == std::end(kOperatorClasses) ? nullptr : found;
}

std::string ChooseOperatorClass(std::string_view name, Type type) {
  if (name.empty()) return {};
  const OperatorClass* found = FindOperatorClass(name, type);
  if (found == nullptr) {
    throw SqlError(
        SqlState::kUndefinedObject,
        fmt::format(R"(operator class "{}" does not exist for access method "btree")", name));
  }
  if (found->type != IndexedAs(type)) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("operator class \"{}\" does not accept data type {}", name,
                               TypeName(WithoutModifier(type))));
  }
  return found->is_default ? "" : std::string(name);
}

}  // namespace freshet
