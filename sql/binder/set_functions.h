// Plans set-returning functions, in the select list and in FROM.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "sql/binder/bind_expr.h"

namespace freshet {

// `call` is a Call of a set-returning function, whose value is an array of the rows. Gives the
// lifted call that stands for one of them.
Expr LiftSetCall(Expr call, size_t position, const ExprSite& site);

// Adds a column for each lifted set-returning call in `exprs`, and makes them read it.
Plan PlanSetCalls(Plan input, std::span<Expr* const> exprs, BindContext& context);

// Throws 0A000 if `value` holds such a call.
void RefuseSetCalls(const Located& value, std::string_view clause);

struct BoundFunction {
  Plan plan;
  Scope scope;
};

// `item` is a FROM item that holds `function`. Its alias is not yet applied.
BoundFunction BindTableFunction(const ast::TableFunction& function, const ast::FromItem& item,
                                BindContext& context);

}  // namespace freshet
