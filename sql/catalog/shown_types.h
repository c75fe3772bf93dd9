// The types that PostgreSQL's dialect and catalogs give to a relation's columns.
#pragma once

#include "sql/catalog/relation.h"
#include "sql/types/nested.h"

namespace freshet {

// The maps, structs and nested arrays of a ksqlDB stream or table are jsonb, which clients know.
inline bool IsDocument(Type type) {
  return IsNested(type.id == TypeId::kArray ? ElementType(type).id : type.id);
}

inline Type ShownType(const Relation& relation, const ColumnDefinition& column) {
  const bool is_jsonb =
      relation.dialect == SqlDialect::kKsql && !column.hidden && IsDocument(column.type);
  return is_jsonb ? TypeId::kJsonb : column.type;
}

}  // namespace freshet
