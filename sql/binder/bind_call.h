// Types a call of a scalar function, an aggregate or generate_series.
#pragma once

#include "sql/binder/bind_expr.h"

namespace freshet {

// `expr` holds `call` and its arguments.
Expr BindCall(const ast::FunctionCall& call, const ast::Expr& expr, const ExprSite& site);

// The rows of a call in FROM, which has one column.
Plan BindTableFunction(const ast::Expr& expr, BindContext& context);

}  // namespace freshet
