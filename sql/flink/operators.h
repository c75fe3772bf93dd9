// Flink's operators: arithmetic, comparisons, || and LIKE.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "sql/binder/bind_expr.h"

namespace freshet {

// On one operand or two.
Expr ApplyFlinkOperator(std::string_view symbol, std::vector<Located> args, size_t position,
                        BindContext& context);

// Of two typed numbers, by one of + - * / %.
Expr FlinkArithmetic(std::string_view symbol, Expr left, Expr right);

// Converts the values to the one type, modifiers aside, at which they compare with each other.
// `symbol` is for the error if there is none.
std::vector<Expr> MakeComparable(std::string_view symbol, std::vector<Located> values,
                                 size_t position, BindContext& context);

}  // namespace freshet
