// A plan as EXPLAIN prints it.
#pragma once

#include <string>
#include <vector>

#include "sql/plan/plan.h"

namespace freshet {

// A line for each node, with its inputs indented beneath it.
std::vector<std::string> ExplainPlan(const Plan& plan);

}  // namespace freshet
