// The types that PostgreSQL's dialect and catalogs give to a relation's columns.
#pragma once

#include "sql/catalog/relation.h"
#include "sql/types/nested.h"

namespace freshet {

// The maps, structs and nested arrays of a ksqlDB stream or table are jsonb, which clients know.
inline Type ShownType(const Relation& relation, const ColumnDefinition& column) {
  const Type type = column.type;
  const bool is_document = IsNested(type.id == TypeId::kArray ? ElementType(type).id : type.id);
  return relation.dialect == SqlDialect::kKsql && !column.hidden && is_document ? TypeId::kJsonb
                                                                                : type;
}

}  // namespace freshet
