// Types a subquery in an expression. It stands there as a lifted call (lifted.h), so the node that
// gets such an expression must be made by plan_subqueries.h.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "sql/binder/bind_expr.h"

namespace freshet {

// `expr` holds `subquery` and what it is compared with.
Expr BindSubquery(const ast::Subquery& subquery, const ast::Expr& expr, const ExprSite& site);

// The columns of a subquery that gives at most one row, as in (a, b) = (SELECT x, y ...).
std::vector<Located> BindRowSubquery(const ast::Query& query, size_t position,
                                     const ExprSite& site);

// Throws 0A000 if `expr` holds one. `place` is for the message: "DEFAULT expression".
void RefuseSubqueries(const Expr& expr, std::string_view place, const BindContext& context);

}  // namespace freshet
