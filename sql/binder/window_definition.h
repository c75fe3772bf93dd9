// Binds what follows OVER, or AS in a WINDOW clause: partition, order and frame.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sql/binder/bind_expr.h"
#include "sql/binder/lifted_aggregate.h"

namespace freshet {

struct WindowDefinition {
  std::vector<Expr> partition;
  std::vector<LiftedSortKey> order;
  std::optional<Frame> frame;

  // For offsets of RANGE: the sort key in a type that they can be added to. It sorts the same.
  std::optional<Expr> range_key;
};

using NamedWindows = std::map<std::string, WindowDefinition>;

WindowDefinition BindWindowDefinition(const ast::Window& window, const NamedWindows& named,
                                      const ExprSite& site);

// Like `site`, for what runs on every row, whatever conditions stand around the call.
ExprSite Unguarded(const ExprSite& site);

}  // namespace freshet
