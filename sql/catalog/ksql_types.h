// The types of ksqlDB's CREATE TYPE. Each is another spelling of any type, and so has no OIDs and
// no place in PostgreSQL's catalogs.
#pragma once

#include <string>
#include <string_view>

#include "sql/catalog/catalog.h"

namespace freshet {

inline bool IsKsqlType(const Relation& relation) {
  return relation.kind == RelationKind::kType && relation.dialect == SqlDialect::kKsql;
}

// Here and below, a name is as ksqlDB spells it.
void StoreKsqlType(const RecordField& named, Relation& relation);
const std::string& KsqlNameOfType(const Relation& relation);

RelationPtr FindKsqlType(std::string_view name,
                         const Catalog& catalog);  // Along the path, or null.

}  // namespace freshet
