#include "sql/catalog/relation.h"

#include <utility>

#include "storage/runtime/check.h"

namespace freshet {

Plan MakeScan(const Relation& relation) {
  FRESHET_CHECK(relation.layout.types.size() == relation.columns.size(),
                "relation {} has no layout to scan", relation.name);
  Scan scan{.relation = relation.id, .name = relation.name, .layout = relation.layout};
  for (const ColumnDefinition& column : relation.columns) {
    if (column.hidden) scan.hidden.push_back(static_cast<uint32_t>(scan.columns.size()));
    scan.columns.push_back(static_cast<uint32_t>(scan.columns.size()));
    scan.column_names.push_back(column.name);
  }
  return {.node = std::move(scan), .types = relation.layout.types};
}

bool HasPrimaryKey(const Relation& relation) {
  return relation.kind == RelationKind::kTable && !relation.layout.key.empty() &&
         !relation.columns[relation.layout.key.front()].hidden;
}

std::string_view KindName(RelationKind kind) {
  switch (kind) {
    case RelationKind::kTable:
      return "table";
    case RelationKind::kSource:
      return "source";
    case RelationKind::kView:
      return "view";
    case RelationKind::kMaterializedView:
      return "materialized view";
    case RelationKind::kSink:
      return "sink";
    case RelationKind::kSystem:
      return "system relation";
    case RelationKind::kIndex:
      return "index";
    case RelationKind::kType:
      return "type";
    case RelationKind::kSchema:
      return "schema";
    case RelationKind::kSequence:
      return "sequence";
    case RelationKind::kSecret:
      return "secret";
    case RelationKind::kConnection:
      return "connection";
    case RelationKind::kRole:
      return "role";
    case RelationKind::kDatabase:
      return "database";
  }
  FRESHET_FAIL("unknown kind of relation {}", static_cast<int>(kind));
}

}  // namespace freshet
