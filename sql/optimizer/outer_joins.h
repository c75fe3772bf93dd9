// Places the terms in and above a join that is not inner, and that has no keys yet.
#pragma once

#include <functional>

#include "sql/optimizer/terms.h"
#include "sql/plan/plan.h"

namespace freshet {

// Gives a plan with only the rows that pass the terms.
using PushDownFunction = std::function<Plan(Plan, Terms)>;

Plan PushIntoOuterJoin(Plan join, Terms terms, const PushDownFunction& push_down);

}  // namespace freshet
