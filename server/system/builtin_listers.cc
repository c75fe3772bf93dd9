// The catalogs whose rows are the same in every database: functions, operators and the like.

#include <algorithm>
#include <set>

#include "server/system/listers.h"
#include "server/system/procedures.h"
#include "sql/catalog/operator_classes.h"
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

void ListOperatorClasses(SystemRows& rows, const Listing& /*listing*/) {
  for (const OperatorClass& listed : OperatorClasses()) {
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
  for (const OperatorClass& listed : OperatorClasses()) {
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

constexpr Lister kBuiltinListers[] = {
    {"pg_am", ListAccessMethods},   {"pg_collation", ListCollations},
    {"pg_language", ListLanguages}, {"pg_opclass", ListOperatorClasses},
    {"pg_operator", ListOperators}, {"pg_opfamily", ListOperatorFamilies},
    {"pg_proc", ListProcedures},    {"pg_tablespace", ListTablespaces},
};

}  // namespace

std::span<const Lister> BuiltinListers() { return kBuiltinListers; }

uint32_t OperatorClassOid(std::string_view name, Type type) {
  const OperatorClass* found = FindOperatorClass(name, type);
  return found != nullptr ? found->oid : 0;
}

}  // namespace freshet
