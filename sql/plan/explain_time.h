// The nodes of time_nodes.h as EXPLAIN prints them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/plan/plan.h"

namespace freshet {

struct NodeText {
  std::string line;
  std::vector<std::string> columns;  // Their names.
};

// `inputs` has the names of each input's columns.
NodeText DescribeTimeNode(const Plan& plan, std::span<const std::vector<std::string>> inputs);

// What its operator keeps, and whether a frontier ends that. Empty for one without state.
struct TimeState {
  std::string_view kept;
  bool ends = true;
};
TimeState StateOfTimeNode(const TimeNode& node);

}  // namespace freshet
