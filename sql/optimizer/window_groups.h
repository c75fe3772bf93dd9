// Two rewrites of an Aggregate whose keys hold the bounds of a window in time.
#pragma once

#include <optional>
#include <vector>

#include "sql/optimizer/terms.h"
#include "sql/plan/plan.h"

namespace freshet {

// Has overlapping windows share the work on their rows: those are first grouped by slice, the span
// between two bounds, and only the slices are spread. Calls whose results could differ prevent it.
// `needs_both_bounds` says that a grouping by one alone is not by window, and has no late rows.
Plan SliceWindows(Plan plan, bool needs_both_bounds);

// For a view, whose nodes are marked as append-only or not. Has Sessions keep the states of the
// calls in place of rows.
Plan GroupSessions(Plan plan);

// An Aggregate in terms of the first node beneath it that is no Project or Filter.
struct WindowGrouping {
  Plan* source = nullptr;
  Terms terms;
  std::vector<Expr> keys;
  std::vector<Expr> arguments;  // One for each call. That of count(*) is NULL.
};

// Nothing unless it is an Aggregate over a node of time_nodes.h, and its keys and arguments may be
// computed beneath that node.
std::optional<WindowGrouping> FindWindowGrouping(Plan& plan);

// `bound` without the casts and changes of zone around it.
const Expr& BareWindowBound(const Expr& bound);

}  // namespace freshet
