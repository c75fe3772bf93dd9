// Small rewrites of the columns that expressions read and that plans give.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sql/plan/plan.h"

namespace freshet {

Expr ShiftColumns(Expr expr, uint32_t offset);

// Adds the numbers from `begin` up to `end` to a list of columns.
void AppendRange(uint32_t begin, uint32_t end, std::vector<uint32_t>& columns);

// Gives columns of `plan` that hold `values`. Those that it lacks are added after its last.
std::vector<uint32_t> ProvideValues(Plan& plan, std::span<const Expr> values);
Expr ProvideValue(Plan& plan, const Expr& value);

// Leaves the first `width` columns.
Plan KeepFirstColumns(Plan plan, uint32_t width);

bool IsSingleRow(const Plan& plan);  // As MakeSingleRow gives.

// CASE WHEN condition THEN value END
Expr MakeWhen(Expr condition, Expr value);
Expr MakeBigint(int64_t value);
Expr MakeCountTo(Expr last);  // An array of the bigints from 1.

// A value that is equal only for those that no expression can tell apart, as it can 2.5 and 2.50.
Expr ExactForm(Expr value);

}  // namespace freshet
