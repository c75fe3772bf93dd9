// tumble, hop, cumulate or session in FROM.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sql/ast/query.h"

namespace freshet::ast {

struct TimeWindows {
  enum class Kind : uint8_t { kTumble, kHop, kCumulate, kSession };

  Kind kind = Kind::kTumble;
  FromItem input;
  std::vector<Expr> partition_by;
  Expr time;
  std::vector<Expr> lengths;  // The size; the slide or the step and then the size; or the gap.
  std::optional<Expr> offset;
  std::optional<Expr> time_zone;

  // As in Flink: window_time follows the two bounds, which over a timestamptz are timestamps on the
  // clock of the session's zone.
  bool has_window_time = false;
};

}  // namespace freshet::ast
