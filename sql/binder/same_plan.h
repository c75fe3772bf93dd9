// Compares the plans of subqueries, so that one which is written twice is one expression.
#pragma once

#include "sql/plan/plan.h"

namespace freshet {

// For plans as the binder makes them. The ids of the rows that they share within may differ.
bool IsSamePlan(const Plan& first, const Plan& second);

}  // namespace freshet
