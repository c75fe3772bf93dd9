// The terms of a condition's top-level AND, which the optimizer places one by one.
//
// A list of terms is always in the order in which they were written, inner queries first. A term
// that can fail must stay behind the earlier ones, which may guard it: x <> 0 AND 1 / x > 2. As in
// PostgreSQL, a join is no guard for a term or key that reads only one of its sides.
#pragma once

#include <vector>

#include "sql/plan/plan.h"

namespace freshet {

using Terms = std::vector<Expr>;

// A Filter, if there are any terms. Those that cannot fail run first.
Plan ApplyTerms(Plan input, Terms terms);

bool IsVolatile(const Expr& expr);

// Whether it is `a = b` of one type and not volatile, and so the same as equality of keys.
bool IsEquality(const Expr& term);

// `expr` without the casts around it that keep unequal values unequal and equal ones equal.
const Expr& WithoutLosslessCasts(const Expr& expr);

// Terms that follow from `terms` and cannot fail: b = 1 from a = b AND a = 1, and a = b from
// (a = b AND x) OR (a = b AND y).
Terms ImpliedTerms(const Terms& terms);

}  // namespace freshet
