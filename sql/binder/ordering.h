// Plans ORDER BY, DISTINCT ON, LIMIT and OFFSET.
#pragma once

#include <span>
#include <vector>

#include "sql/ast/query.h"
#include "sql/binder/bind_expr.h"
#include "sql/binder/projection.h"

namespace freshet {

// Keys over the outputs, which gain one without a name for each expression that is not among them.
std::vector<SortKey> BindSortKeys(std::span<const ast::OrderItem> items, Projection& projection,
                                  const ExprSite& site);

// The outputs that DISTINCT ON names. Those that `keys` lack are added to them, to sort last.
std::vector<uint32_t> BindDistinctOn(std::span<const ast::Expr> items, std::vector<SortKey>& keys,
                                     Projection& projection, const ExprSite& site);

// Keeps the first row by `keys` of each value of the `distinct` outputs.
void KeepFirstRows(std::span<const uint32_t> distinct, std::span<const SortKey> keys,
                   Projection& projection);

// Sorts by `keys`, applies the query's LIMIT and OFFSET, and drops the outputs without a name.
// `scope` only serves the error for a limit that names a column.
Projection SortAndLimit(Projection projection, std::vector<SortKey> keys, const ast::Query& query,
                        const Scope& scope, BindContext& context,
                        std::vector<RowLocking> locking = {});

}  // namespace freshet
