// The catalogs whose rows are the same in every database: functions, operators and the like.

#include <algorithm>
#include <set>

#include "server/system/listers.h"
#include "server/system/procedures.h"
#include "sql/functions/registry.h"

namespace freshet {
namespace {

constexpr uint32_t kInternalLanguage = 12;
constexpr uint32_t kFirstOperatorOid = 14'000;

void ListProcedures(SystemRows& rows, const Listing& /*listing*/) {
  constexpr int kGuessedSetRows = 1000;
  for (const Procedure& procedure : Procedures()) {
    const std::vector<int64_t> parameters(procedure.parameters.begin(), procedure.parameters.end());
    rows.Add()
        .Set("oid", procedure.oid)
        .Set("proname", procedure.name)
        .Set("pronamespace", kPgCatalogSchema)
        .Set("proowner", kFirstRole)
        .Set("prolang", kInternalLanguage)
        .Set("procost", 1)
        .Set("prorows", procedure.returns_set ? kGuessedSetRows : 0)
        .Set("provariadic", procedure.is_variadic ? parameters.back() : 0)
        .Set("prokind", procedure.kind)
        .Set("proisstrict", procedure.is_strict)
        .Set("proretset", procedure.returns_set)
        .Set("provolatile", procedure.volatility)
        .Set("proparallel", procedure.volatility == 'v' ? 'u' : 's')
        .Set("pronargs", parameters.size())
        .Set("prorettype", procedure.result)
        .Set("proargtypes", parameters)
        .Set("prosrc", procedure.name);
  }
}

void ListOperators(SystemRows& rows, const Listing& /*listing*/) {
  uint32_t oid = kFirstOperatorOid;
  for (const std::string_view name : BuiltinFunctions().Names()) {
    if (!IsOperatorName(name)) continue;
    for (const ScalarFunction& function : BuiltinFunctions().Overloads(name)) {
      if (function.is_internal) continue;
      const bool is_binary = function.parameters.size() == 2;
      rows.Add()
          .Set("oid", oid++)
          .Set("oprname", name)
          .Set("oprnamespace", kPgCatalogSchema)
          .Set("oprowner", kFirstRole)
          .Set("oprkind", is_binary ? 'b' : 'l')
          .Set("oprcanmerge", name == "=")
          .Set("oprcanhash", name == "=")
          .Set("oprleft", is_binary ? TypeOid(function.parameters.front()) : 0)
          .Set("oprright", TypeOid(function.parameters.back()))
          .Set("oprresult", TypeOid(function.result));
    }
  }
}

struct OperatorClass {
  uint32_t oid;
  std::string_view name;
  uint32_t family;
  std::string_view family_name;
  TypeId type;
  bool is_default = true;
};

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

void ListOperatorClasses(SystemRows& rows, const Listing& /*listing*/) {
  for (const OperatorClass& listed : kOperatorClasses) {
    rows.Add()
        .Set("oid", listed.oid)
        .Set("opcmethod", kBtreeMethod)
        .Set("opcname", listed.name)
        .Set("opcnamespace", kPgCatalogSchema)
        .Set("opcowner", kFirstRole)
        .Set("opcfamily", listed.family)
        .Set("opcintype", TypeOid(listed.type))
        .Set("opcdefault", listed.is_default);
  }
}

void ListOperatorFamilies(SystemRows& rows, const Listing& /*listing*/) {
  std::set<uint32_t> seen;
  for (const OperatorClass& listed : kOperatorClasses) {
    if (!seen.insert(listed.family).second) continue;
    rows.Add()
        .Set("oid", listed.family)
        .Set("opfmethod", kBtreeMethod)
        .Set("opfname", listed.family_name)
        .Set("opfnamespace", kPgCatalogSchema)
        .Set("opfowner", kFirstRole);
  }
}

void ListAccessMethods(SystemRows& rows, const Listing& /*listing*/) {
  rows.Add().Set("oid", kHeapMethod).Set("amname", "heap").Set("amtype", 't');
  rows.Add().Set("oid", kBtreeMethod).Set("amname", "btree").Set("amtype", 'i');
}

void ListCollations(SystemRows& rows, const Listing& /*listing*/) {
  constexpr std::pair<uint32_t, std::string_view> kCollations[] = {
      {100, "default"}, {950, "C"}, {951, "POSIX"}};
  for (const auto& [oid, name] : kCollations) {
    const bool is_default = name == "default";
    rows.Add()
        .Set("oid", oid)
        .Set("collname", name)
        .Set("collnamespace", kPgCatalogSchema)
        .Set("collowner", kFirstRole)
        .Set("collprovider", is_default ? 'd' : 'c')
        .Set("collisdeterministic", true)
        .Set("collencoding", -1);
    if (!is_default) rows.Set("collcollate", name).Set("collctype", name);
  }
}

void ListLanguages(SystemRows& rows, const Listing& /*listing*/) {
  rows.Add().Set("oid", kInternalLanguage).Set("lanname", "internal").Set("lanowner", kFirstRole);
}

void ListTablespaces(SystemRows& rows, const Listing& /*listing*/) {
  rows.Add().Set("oid", 1663).Set("spcname", "pg_default").Set("spcowner", kFirstRole);
  rows.Add().Set("oid", 1664).Set("spcname", "pg_global").Set("spcowner", kFirstRole);
}

constexpr Lister kListers[] = {
    {"pg_am", ListAccessMethods},   {"pg_collation", ListCollations},
    {"pg_language", ListLanguages}, {"pg_opclass", ListOperatorClasses},
    {"pg_operator", ListOperators}, {"pg_opfamily", ListOperatorFamilies},
    {"pg_proc", ListProcedures},    {"pg_tablespace", ListTablespaces},
};

}  // namespace

std::span<const Lister> BuiltinListers() { return kListers; }

uint32_t OperatorClassOid(std::string_view name, Type type) {
  TypeId id = type.id;
  if (id == TypeId::kVarchar) id = TypeId::kText;
  if (IsRegType(id)) id = TypeId::kOid;
  const auto* found = std::ranges::find_if(kOperatorClasses, [&](const OperatorClass& listed) {
    return name.empty() ? listed.is_default && listed.type == id : listed.name == name;
  });
  return found == std::end(kOperatorClasses) ? 0 : found->oid;
}

}  // namespace freshet
