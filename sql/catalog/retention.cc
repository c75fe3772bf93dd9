#include "sql/catalog/retention.h"

#include <fmt/core.h>

#include "sql/types/sql_error.h"

namespace freshet {

void CheckRetention(const Relation& relation, const Catalog& catalog) {
  const bool is_index = relation.kind == RelationKind::kIndex;
  const Relation& kept = is_index ? *catalog.Find(relation.index.parent) : relation;
  if (kept.timing.retention_ms == 0) return;
  const auto refusal = [&](std::string_view what) {
    return SqlError(SqlState::kFeatureNotSupported,
                    fmt::format("{} \"{}\" cannot have both a retention and {}",
                                KindName(kept.kind), kept.name, what));
  };
  const bool is_table = kept.kind == RelationKind::kTable;
  if (!kept.layout.append_only) {
    throw refusal("rows that change")
        .WithHint(is_table ? "Declare it APPEND ONLY."
                           : "Use EMIT ON WINDOW CLOSE, or a condition on now().");
  }
  if (is_index || !catalog.IndexesOf(kept.id).empty()) throw refusal("an index");
  if (kept.retain_history_ms > 0) throw refusal("retain_history");
  if (is_table && HasPrimaryKey(kept)) throw refusal("a primary key");
  if (!is_table && kept.layout.arrangement != Arrangement::kChunks)
    throw refusal("a key").WithHint("Give the retention when you create the view.");
}

}  // namespace freshet
