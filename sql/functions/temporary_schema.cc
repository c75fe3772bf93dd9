// Tells a session's temporary schema from those of others.

#include "sql/functions/catalog_inspector.h"
#include "sql/functions/environment.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"

namespace freshet {
namespace {

// 0 until the session has created something temporary.
Oid OwnSchema(const KernelCall& call) {
  ObjectNames& names = EnvironmentOf(call).catalog();
  try {
    return Oid(names.OidOf(TypeId::kRegNamespace, "pg_temp"));
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kInvalidSchemaName) throw;
    return Oid(0);
  }
}

bool IsOfAnotherSession(Oid schema, const KernelCall& call) {
  const std::optional<std::string> name =
      EnvironmentOf(call).catalog().NameOf(TypeId::kRegNamespace, schema.value());
  return name && name->starts_with("pg_temp_") && schema != OwnSchema(call);
}

}  // namespace

void RegisterTemporarySchema(FunctionRegistry& registry) {
  registry.Add<OwnSchema>("pg_my_temp_schema", Volatility::kStable);
  registry.Add<IsOfAnotherSession>("pg_is_other_temp_schema", Volatility::kStable);
}

}  // namespace freshet
