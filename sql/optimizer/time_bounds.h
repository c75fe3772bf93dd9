// Finds how far a join's condition lets two times lie apart.
#pragma once

#include <cstdint>
#include <optional>

#include "sql/plan/plan.h"

namespace freshet {

// Of right - left, in microseconds. Both are included.
struct TimeBounds {
  std::optional<int64_t> least;
  std::optional<int64_t> greatest;
};

// `left` and `right` are columns of the two inputs, and `join` holds its whole condition.
TimeBounds FindTimeBounds(const Join& join, uint32_t left_width, uint32_t left, uint32_t right);

}  // namespace freshet
