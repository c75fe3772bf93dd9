// The expressions with a syntax of their own whose meaning in Flink is not PostgreSQL's: CAST, IN,
// IS, NULLIF, GREATEST, LEAST, ARRAY, ROW and subscripts.
#pragma once

#include <optional>

#include "sql/binder/bind_expr.h"
#include "sql/flink/casts.h"

namespace freshet {

// Nothing for any other node.
std::optional<Expr> BindFlinkForm(const ast::Expr& expr, const ExprSite& site);

Expr BindFlinkCast(const ast::Expr& expr, OnFailure on_failure, const ExprSite& site);
Expr BindFlinkArray(std::vector<Located> items, BindContext& context);

}  // namespace freshet
