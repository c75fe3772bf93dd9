#include "sql/binder/read_changes.h"

#include <utility>

#include "sql/plan/time_nodes.h"

namespace freshet {

Plan ApplyDescribedChanges(Plan rows, const Relation& relation) {
  // In a ksqlDB stream, a null value is a record like any other.
  if (relation.kind != RelationKind::kSource || relation.dialect == SqlDialect::kKsql) return rows;
  std::optional<uint32_t> deleted;
  std::vector<uint32_t> values;
  for (uint32_t i = 0; i < relation.columns.size(); ++i) {
    const ColumnDefinition& column = relation.columns[i];
    if (column.included && column.included->part == MessagePart::kDeleted) deleted = i;
    if (!column.included && !column.generated && !column.hidden) values.push_back(i);
  }
  if (!deleted) return rows;
  Changelog changes{.deleted = *deleted};
  if (relation.layout.key.empty()) {
    changes.values = std::move(values);
  } else {
    changes.key = relation.layout.key;
  }
  return MakeTimeNode({std::move(changes)}, std::move(rows));
}

}  // namespace freshet
