// Finds plans that plainly give at most one row, so that a scalar subquery need not count them.
#pragma once

#include "sql/plan/plan.h"

namespace freshet {

// For any one value of its OuterColumns. False if it is not known.
bool GivesAtMostOneRow(const Plan& plan);

}  // namespace freshet
