// The frontiers of one view or sink.
#pragma once

#include <variant>
#include <vector>

#include "sql/plan/relation_id.h"
#include "sql/plan/time_column.h"

namespace freshet {

// The time of the step.
struct ClockFrontier {
  bool operator==(const ClockFrontier&) const = default;
};

// One of a relation that the plan scans.
struct InputFrontier {
  bool operator==(const InputFrontier&) const = default;

  RelationId relation{};
  FrontierId id{};
};

struct Frontier {
  bool operator==(const Frontier&) const = default;

  // An expression's column i is frontier i, which comes before this one.
  std::variant<ClockFrontier, InputFrontier, Expr> rule;
  Type type;
};

struct Timeline {
  std::vector<Frontier> frontiers;
};

}  // namespace freshet
