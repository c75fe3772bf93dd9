// Plans the Window nodes for the window calls of a SELECT.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "sql/plan/plan.h"

namespace freshet {

// A window call without its operands. Those are the `args` of the expression that stands for it:
// its arguments, its filter, what DISTINCT compares, its partition keys and its sort keys.
struct LiftedWindowCall {
  WindowFunction function = WindowFunction::kRowNumber;
  std::optional<AggregateKind> aggregate;
  size_t arguments = 0;
  bool has_filter = false;
  size_t distinct_keys = 0;
  std::vector<SortOrder> orders;
  Frame frame;
  size_t position = 0;
};

// See WindowCalls::AddTo. There is a node for each partition and order, and ranking calls get one
// of their own on top, where the optimizer can turn a filter on them into a TopN.
Plan AddWindowNodes(Plan input, std::span<const LiftedWindowCall> calls,
                    std::span<Expr* const> exprs);

}  // namespace freshet
