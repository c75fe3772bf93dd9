// Plans a query: its WITH clause, and a body of SELECT, VALUES or set operations.
#pragma once

#include <cstddef>
#include <span>

#include "sql/ast/query.h"
#include "sql/binder/context.h"
#include "sql/binder/projection.h"

namespace freshet {

BoundQuery BindQuery(const ast::Query& query, BindContext& context);

// For a caller that has types for the outputs that are unknown.
Projection BindOpenQuery(const ast::Query& query, BindContext& context);

// Throws unless all rows are as long as the first.
void CheckRowLengths(const ast::Values& values);

}  // namespace freshet
