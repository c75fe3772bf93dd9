// The calls in a SELECT that are not scalar: aggregates, window functions and set-returning
// functions. lifted.h says how each stands in its expression until its column exists.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sql/binder/bind_window.h"
#include "sql/binder/lifted_aggregate.h"
#include "sql/plan/plan.h"

namespace freshet {

// Where a column is named outside any aggregate, for the error if it turns out not to be grouped.
struct ColumnUse {
  uint32_t column;
  size_t position;
};

class GroupWindow;

struct SelectCalls {
  std::vector<LiftedAggregate> aggregates;
  WindowCalls windows;
  std::vector<ColumnUse> column_uses;
  GroupWindow* group_window = nullptr;  // If GROUP BY has one.
};

}  // namespace freshet
