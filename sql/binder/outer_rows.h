// The rows that a subquery is joined to are shared with its domain, so the optimizer cannot filter
// them by the conditions above that join. Yet the subquery must not run, and perhaps fail, for a
// row that those drop. The binder knows that the domain only follows the rows, and moves them.
#pragma once

#include <cstdint>

#include "sql/plan/plan.h"

namespace freshet {

// The id of all such rows, which NewSharedId never gives. The result of their Let may be computed
// from any part of them, and then lacks only the rows that come from the others.
constexpr SharedId kOuterRows{UINT32_MAX};

// Moves each term of a Filter that reads only such rows into the plan that makes them.
void FilterOuterRows(Plan& plan);

}  // namespace freshet
