#include "sql/catalog/flink_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "sql/catalog/privileges.h"
#include "sql/types/secrets.h"
#include "sql/types/sql_error.h"

namespace freshet {

bool ReadsFlinkTables(const Plan& plan, const Catalog& catalog) {
  if (const auto* scan = std::get_if<Scan>(&plan.node)) {
    const RelationPtr relation = catalog.Find(scan->relation);
    return relation != nullptr && IsFlinkTable(*relation);
  }
  return std::ranges::any_of(plan.inputs,
                             [&](const Plan& input) { return ReadsFlinkTables(input, catalog); });
}

bool HintsAtSecret(const Plan& plan) {
  const auto* scan = std::get_if<Scan>(&plan.node);
  if (scan == nullptr) return std::ranges::any_of(plan.inputs, HintsAtSecret);
  return std::ranges::any_of(scan->hinted_options,
                             [](const auto& option) { return IsSecretOption(option.first); });
}

void RequireRightToRedirect(const Relation& declared, const Catalog& catalog) {
  if (!declared.sealed.empty()) RequireOwnership(catalog, declared);
  if (HasRightsOf(catalog, catalog.viewpoint().role, kUseConnectorsRole)) return;
  throw SqlError(SqlState::kInsufficientPrivilege,
                 fmt::format("permission denied to change the options of table {}", declared.name))
      .WithDetail(
          "Only members of pg_use_connectors may make the server open a connection or a file.");
}

}  // namespace freshet
