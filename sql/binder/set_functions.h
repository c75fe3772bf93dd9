// Plans set-returning functions, in the select list and in FROM.
#pragma once

#include <cstddef>
#include <span>

#include "sql/binder/bind_expr.h"

namespace freshet {

// `call` is a Call of a set-returning function, whose value is an array of the rows. Gives the
// lifted call that stands for one of them.
Expr LiftSetCall(Expr call, size_t position, const ExprSite& site);

// Adds a column for each lifted set-returning call in `outputs`, and makes them read it.
Plan PlanSetCalls(Plan input, std::span<Located> outputs, BindContext& context);

}  // namespace freshet
