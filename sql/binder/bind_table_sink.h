// Binds CREATE SINK ... INTO a table, and the writes that such a sink makes.
#pragma once

#include <vector>

#include "sql/ast/feed.h"
#include "sql/binder/context.h"

namespace freshet {

// The sink's key becomes the table's primary key, if it fills all of that.
void BindSinkTable(const ast::SinkTable& written, Relation& sink, BindContext& context);

// Throws if two keys of the sink could become one as they are cast to the table's.
void RequireKeyToStayUnique(const Relation& sink, const Catalog& catalog);

struct TableSinkWrites {
  // Scans kWrittenRelation for the sink's rows. It upserts if the sink has a key.
  BoundInsert insert;
  std::vector<Expr> key;  // Over the sink's rows, the table's primary key. None without a key.
};

// For the table as `catalog` defines it now.
TableSinkWrites BindTableSinkWrites(const Relation& sink, const Catalog& catalog);

}  // namespace freshet
