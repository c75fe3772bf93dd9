// The calls in a SELECT that are not scalar: aggregates, and generate_series in the select list.
// Each is lifted out of its expression, and leaves a reference to a column past the input's last.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sql/plan/plan.h"

namespace freshet {

struct LiftedAggregate {
  bool operator==(const LiftedAggregate&) const = default;

  AggregateKind kind;
  std::optional<Expr> argument;  // Over the input; count(*) has none.
  bool distinct = false;
};

// Where a column is named outside any aggregate, for the error if it turns out not to be grouped.
struct ColumnUse {
  uint32_t column;
  size_t position;
};

struct SelectCalls {
  std::vector<LiftedAggregate> aggregates;  // Number i stands as column (input width + i).
  std::optional<Plan> series;               // Stands as column (input width).
  size_t series_position = 0;
  std::vector<ColumnUse> column_uses;
};

}  // namespace freshet
