// Plans one SELECT: FROM, WHERE, grouping, the select list, DISTINCT, and the query's ordering.
#pragma once

#include "sql/ast/query.h"
#include "sql/binder/context.h"
#include "sql/binder/projection.h"

namespace freshet {

// `select` is the body of `query`.
Projection BindSelect(const ast::Select& select, const ast::Query& query, BindContext& context);

}  // namespace freshet
