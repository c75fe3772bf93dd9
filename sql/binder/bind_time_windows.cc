#include "sql/binder/bind_time_windows.h"

#include <algorithm>
#include <array>
#include <utility>

#include "sql/binder/window_bounds.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

constexpr std::array<std::string_view, 3> kWindowBoundNames = {"window_start", "window_end",
                                                               "window_time"};

std::string RangeNameOf(const ast::FromItem& item) {
  if (item.alias) return item.alias->name.text;
  const auto* table = std::get_if<ast::NamedTable>(&item.node);
  return table != nullptr ? table->name.name : "";
}

}  // namespace

BoundFrom BindTimeWindows(const ast::TimeWindows& windows, BoundFrom input, BindContext& context) {
  const ExprSite site{context, input.scope, "the arguments of a window"};
  std::vector<Expr> partition;
  for (const ast::Expr& key : windows.partition_by) {
    partition.push_back(CoerceUnknownToText(BindExpr(key, site), context.parameters));
    CheckSessionKey(partition.back(), ast::StartOf(key));
  }
  const WindowShape shape =
      BindWindowShape({.kind = windows.kind,
                       .time = windows.time,
                       .step = windows.lengths.front(),
                       .size = windows.lengths.back(),
                       .offset = windows.offset ? &*windows.offset : nullptr,
                       .time_zone = windows.time_zone ? &*windows.time_zone : nullptr,
                       .has_window_time = windows.has_window_time},
                      site);
  const uint32_t width = Width(input.plan);
  Plan rows = AddWindowBounds(std::move(input.plan), shape, partition);
  const auto bounds = std::span(kWindowBoundNames).first(Width(rows) - width);

  std::vector<Expr> exprs;
  std::vector<std::string> names;
  std::vector<ColumnOrigin> origins;
  for (const ScopeColumn& column : input.scope.columns()) {
    if (std::ranges::count(bounds, column.name) > 0) continue;
    exprs.push_back(column.value);
    names.push_back(column.name);
    origins.push_back(column.origin);
  }
  for (uint32_t i = 0; i < bounds.size(); ++i) {
    exprs.push_back(ColumnOf(rows, width + i));
    names.emplace_back(bounds[i]);
  }
  rows = MakeProject(std::move(rows), std::move(exprs));
  Scope scope = Scope::OfColumns(RangeNameOf(windows.input), names, rows.types);
  scope.SetOrigins(origins);
  return {std::move(rows), std::move(scope)};
}

}  // namespace freshet
