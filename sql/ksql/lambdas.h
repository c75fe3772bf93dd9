// FILTER, TRANSFORM and REDUCE. Over a map they run on the array of its entries.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "sql/ksql/expr_binder.h"

namespace freshet::ksql {

bool TakesLambdas(std::string_view function);
bool IsLambda(const ast::Expr& expr);

// `values` are the arguments before the first lambda, and `lambdas` all the others.
Expr BindLambdaCall(std::string_view function, std::vector<Expr> values,
                    std::span<const ast::Expr> lambdas, ExprBinder& binder);

}  // namespace freshet::ksql
