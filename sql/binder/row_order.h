// A plan that runs once gives its rows in an order. A view's rows have none, and a decorrelated
// subquery's are mixed with those for other arguments, so there the order has to be spelt out.
#pragma once

#include <vector>

#include "sql/plan/plan.h"

namespace freshet {

// Keys that give the order of the plan's rows, if that is known. The plan gains those that it
// lacks as columns after its last.
std::vector<SortKey> ExposeOrder(Plan& plan);

// The same rows and columns as a Limit gives, from a TopN.
Plan LimitAsTopN(Plan limit);

// For the plan of a grouping: an aggregate that collects values without an ORDER BY of its own
// takes them in the order of its input, as in SELECT array_agg(x) FROM (... ORDER BY y) s.
void CollectInInputOrder(Plan& groups);

}  // namespace freshet
