#include "server/subscription/standing.h"

#include <fmt/core.h>

#include "sql/access/authorize.h"
#include "sql/binder/bound_timing.h"

namespace freshet {
namespace {

void CheckUnchanged(const Relation& before, const Catalog& catalog) {
  const RelationPtr after = catalog.Find(before.id);
  if (after == nullptr) {
    const bool is_rewritten = catalog.Find(before.schema, before.name) != nullptr;
    throw SqlError(SqlState::kUndefinedTable,
                   fmt::format("the subscription has ended: relation \"{}\" was {}", before.name,
                               is_rewritten ? "replaced" : "dropped"));
  }
  if (after->redefined != before.redefined) {
    throw SqlError(
        SqlState::kObjectNotInPrerequisiteState,
        fmt::format("the subscription has ended: view \"{}\" was redefined", before.name));
  }
  for (size_t place = 0; place < before.columns.size(); ++place) {
    if (before.columns[place].hidden || !after->columns[place].hidden) continue;
    throw SqlError(SqlState::kUndefinedColumn,
                   fmt::format(R"(the subscription has ended: column "{}" of "{}" was dropped)",
                               before.columns[place].name, before.name));
  }
}

}  // namespace

void CheckStanding(const CompiledStatement& subscribe, const Catalog& catalog) {
  const std::set<RelationId>& named = SubscriptionOf(subscribe.bound)->named;
  const Catalog seen = catalog.From(subscribe.catalog->viewpoint());
  for (const RelationId id : named) CheckUnchanged(*subscribe.catalog->Find(id), seen);
  if (std::optional<SqlError> refusal = FindRefusal(subscribe.bound, {named}, seen))
    throw std::move(*refusal);
}

}  // namespace freshet
