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

// A date, time or timestamp, plus or minus an interval. The result has its type.
Expr ShiftFlinkTime(std::string_view symbol, Expr time, Expr interval);

// Converts the values to the one type, modifiers aside, at which they compare with each other.
// `symbol` is for the error if there is none.
std::vector<Expr> MakeComparable(std::string_view symbol, std::vector<Located> values,
                                 size_t position, BindContext& context);

}  // namespace freshet
