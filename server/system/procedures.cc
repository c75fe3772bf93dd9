#include "server/system/procedures.h"

#include <algorithm>
#include <cctype>

#include "server/system/postgres_procedures.h"
#include "sql/binder/aggregate_functions.h"
#include "sql/functions/registry.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

// PostgreSQL 15 uses none of these.
constexpr uint32_t kFirstFunctionOid = 6300;
constexpr uint32_t kLastFunctionOid = 8999;

Procedure Describe(const PostgresProcedure& listed, char kind) {
  Procedure procedure{listed.oid, std::string(listed.name), {}, listed.result, kind};
  for (const uint32_t parameter : listed.parameters) {
    if (parameter != 0) procedure.parameters.push_back(parameter);
  }
  procedure.is_strict = kind == 'f';
  return procedure;
}

Procedure Describe(const ScalarFunction& function, uint32_t oid) {
  constexpr std::string_view kVolatilities = "isv";
  Procedure procedure{.oid = oid,
                      .name = function.name,
                      .volatility = kVolatilities[static_cast<size_t>(function.volatility)],
                      .is_strict = function.is_strict,
                      .returns_set = function.returns_set,
                      .is_variadic = function.is_variadic};
  procedure.parameters.reserve(function.parameters.size());
  for (const Type parameter : function.parameters)
    procedure.parameters.push_back(TypeOid(parameter));

  // A set is held as an array of its rows.
  Type result = function.result;
  if (function.returns_set && result.id == TypeId::kAnyArray) result = TypeId::kAnyElement;
  if (function.returns_set && result.details != nullptr) result = ElementType(result);
  procedure.result = TypeOid(result);
  return procedure;
}

std::vector<Procedure> DescribeAll() {
  std::vector<Procedure> all;
  for (const PostgresProcedure& listed : SupportProcedures()) all.push_back(Describe(listed, 'f'));
  for (const PostgresProcedure& listed : WindowProcedures()) all.push_back(Describe(listed, 'w'));
  for (const PostgresProcedure& listed : AggregateProcedures()) {
    if (FindAggregate(listed.name) != nullptr) all.push_back(Describe(listed, 'a'));
  }
  uint32_t oid = kFirstFunctionOid;
  for (const std::string_view name : BuiltinFunctions().Names()) {
    if (IsOperatorName(name) || SupportProcedureOid(name) != 0) continue;
    for (const ScalarFunction& function : BuiltinFunctions().Overloads(name)) {
      if (!function.is_internal) all.push_back(Describe(function, oid++));
    }
  }
  FRESHET_CHECK(oid <= kLastFunctionOid, "the functions need OIDs up to {}", oid);
  std::ranges::sort(all, {}, &Procedure::oid);
  return all;
}

}  // namespace

std::span<const Procedure> Procedures() {
  static const std::vector<Procedure> kProcedures = DescribeAll();
  return kProcedures;
}

const Procedure* FindProcedure(uint32_t oid) {
  const std::span<const Procedure> all = Procedures();
  const auto found = std::ranges::lower_bound(all, oid, {}, &Procedure::oid);
  return found != all.end() && found->oid == oid ? &*found : nullptr;
}

uint32_t SupportProcedureOid(std::string_view name) {
  const std::span<const PostgresProcedure> all = SupportProcedures();
  const auto found = std::ranges::lower_bound(all, name, {}, &PostgresProcedure::name);
  return found != all.end() && found->name == name ? found->oid : 0;
}

bool IsOperatorName(std::string_view name) { return std::isalpha(name[0]) == 0 && name[0] != '_'; }

}  // namespace freshet
