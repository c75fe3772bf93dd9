// What the binder asks of the expressions in a plan.
#pragma once

#include <vector>

#include "sql/plan/plan.h"

namespace freshet {

// Those of this node, not of its inputs.
std::vector<const Expr*> OwnExprs(const Plan& plan);

// Whether running the plan twice may give different rows within one statement.
bool IsVolatile(const Plan& plan);

}  // namespace freshet
