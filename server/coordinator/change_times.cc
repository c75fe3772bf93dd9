#include "server/coordinator/change_times.h"

#include <fmt/core.h>

#include "sql/catalog/dependencies.h"
#include "sql/types/sql_error.h"

namespace freshet {

void ChangeTimes::CheckReads(const CommitRequest& request, const Catalog& catalog) const {
  for (const RelationId id : request.read) {
    const RelationPtr relation = catalog.Find(id);
    const auto last = last_change_.find(id);
    if (relation != nullptr && (last == last_change_.end() || last->second <= request.read_at))
      continue;
    throw SqlError(SqlState::kSerializationFailure,
                   "could not serialize access due to read/write dependencies among transactions")
        .WithDetail(relation != nullptr
                        ? fmt::format("Another transaction has changed {}, which this one read.",
                                      Describe(*relation))
                        : "Another transaction has dropped a table that this one read.")
        .WithHint("The transaction might succeed if retried.");
  }
}

void ChangeTimes::Record(const CommitRequest& request) {
  ++commits_;
  for (const auto& [table, writes] : request.writes) last_change_[table] = commits_;
  for (const CatalogChange& change : request.catalog_changes) {
    if (const auto* replaced = std::get_if<ReplaceRelation>(&change))
      last_change_[replaced->after->id] = commits_;
    if (const auto* removed = std::get_if<RemoveRelation>(&change)) last_change_.erase(removed->id);
  }
}

}  // namespace freshet
