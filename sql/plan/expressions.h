// Reaches the expressions of a plan node, whatever its kind.
#pragma once

#include <vector>

#include "sql/plan/plan.h"

namespace freshet {

// Those of the node itself, not of its inputs.
std::vector<Expr*> ExpressionsOf(Plan& plan);

}  // namespace freshet
