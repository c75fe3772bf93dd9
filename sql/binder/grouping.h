// Plans GROUP BY and aggregates.
#pragma once

#include <cstdint>
#include <vector>

#include "sql/binder/coercion.h"
#include "sql/binder/scope.h"
#include "sql/binder/select_calls.h"
#include "sql/binder/tree_limits.h"

namespace freshet {

// Rewrites expressions over a query's input as expressions over its groups, and then plans those.
class Grouping {
 public:
  // `scope` and `calls` outlive this.
  Grouping(std::vector<Expr> keys, const Scope& scope, const SelectCalls& calls);

  // Throws if `value` reads a column that a group does not determine.
  void Rewrite(Located& value);

  // After the last Rewrite. Gives the columns that the rewritten expressions read.
  Plan Finish(Plan input, ExpansionBudget& expansion) &&;

 private:
  void Rewrite(Expr& expr, size_t position);
  bool IsDetermined(uint32_t column) const;
  SqlError Ungrouped(uint32_t column, size_t position) const;

  // Columns that a grouped primary key determines join these as they are met. Since their number is
  // not known until the end, rewritten expressions see the aggregates first and then the keys.
  std::vector<Expr> keys_;
  const Scope& scope_;
  const SelectCalls& calls_;
};

}  // namespace freshet
