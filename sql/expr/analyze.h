// What planners ask of an expression, and the rewrites that keep its meaning.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sql/expr/expr.h"
#include "sql/functions/function.h"

namespace freshet {

// Ascending, without repeats.
std::vector<uint32_t> ColumnsRead(const Expr& expr);
bool ReadsColumns(const Expr& expr);
bool HasParameters(const Expr& expr);

// Empty unless it is a Call.
std::string_view FunctionNameOf(const Expr& expr);

// That of its most volatile call.
Volatility VolatilityOf(const Expr& expr);

// False only if no row and no parameter can make it raise an error.
bool CanFail(const Expr& expr);

// Whether it is the constant `value`, which NULL never is.
bool IsBoolConstant(const Expr& expr, bool value);

// Column i becomes column new_indexes[i].
Expr RemapColumns(Expr expr, std::span<const uint32_t> new_indexes);

// Column i becomes a copy of replacements[i].
Expr SubstituteColumns(Expr expr, std::span<const Expr> replacements);

// The terms of nested ANDs, in order, less those that are the constant true.
std::vector<Expr> SplitConjuncts(Expr predicate);

// Replaces immutable parts that read no column or parameter with their values, and drops the
// arguments of AND, OR, CASE and COALESCE that constants make unreachable or idle. It raises
// nothing: a part that fails is left as it is, to fail only for the rows that reach it. A few calls
// with a constant argument become cheaper ones.
Expr FoldConstants(Expr expr);

}  // namespace freshet
