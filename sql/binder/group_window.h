// A window that stands in GROUP BY: Spark's window() and session_window(), and Flink's older
// TUMBLE(), HOP() and SESSION() with their TUMBLE_START() and so on.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "sql/binder/grouping.h"
#include "sql/binder/window_bounds.h"

namespace freshet {

// The rows get their bounds after WHERE, as the columns that follow those of FROM.
class GroupWindow {
 public:
  // Null if the query has none. `from` outlives the result.
  static std::unique_ptr<GroupWindow> Find(const ast::Select& select, const Scope& from,
                                           BindContext& context);

  GroupWindow(const ast::Expr& call, const Scope& from, BindContext& context);

  const Scope& scope() const { return scope_; }  // For the clauses other than WHERE.

  // Of a function that IsGroupWindowFunction.
  Expr BindCall(const ast::Expr& call, BindContext& context);

  // Adds the bounds to the rows, and puts them in the window's place among the keys.
  void AddBounds(Plan& rows, GroupBy& group_by) const;

 private:
  Expr Bound(uint32_t place) const;
  Expr BothBounds() const;

  const Scope& from_;
  std::string_view name_;
  size_t position_;
  WindowShape shape_;
  Scope scope_;
  bool reads_window_time_ = false;
};

bool IsGroupWindowFunction(const ast::FunctionCall& call);

// Throws unless it repeats the window by which the query of `site` is grouped.
Expr BindGroupWindowCall(const ast::Expr& call, const ExprSite& site);

}  // namespace freshet
