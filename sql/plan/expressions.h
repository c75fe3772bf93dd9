// Reaches the expressions of a plan node, whatever its kind.
#pragma once

#include <vector>

#include "sql/plan/plan.h"

namespace freshet {

// Those of the node itself, not of its inputs.
std::vector<Expr*> ExpressionsOf(Plan& plan);
std::vector<const Expr*> ExpressionsOf(const Plan& plan);

// Whether running the plan twice may give different rows within one statement.
bool IsVolatile(const Plan& plan);

// Calls visit(node) for `plan` and then for all below it.
template <typename PlanOrConst, typename Visit>
void ForEachNode(PlanOrConst& plan, const Visit& visit) {
  visit(plan);
  for (PlanOrConst& input : plan.inputs) ForEachNode(input, visit);
}

}  // namespace freshet
