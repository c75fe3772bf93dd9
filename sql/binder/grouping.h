// Plans GROUP BY and aggregates.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "sql/ast/query.h"
#include "sql/binder/coercion.h"
#include "sql/binder/scope.h"
#include "sql/binder/select_calls.h"
#include "sql/binder/tree_limits.h"

namespace freshet {

using GroupingSet = std::vector<uint32_t>;  // Places among the keys, ascending.

struct GroupBy {
  std::vector<Expr> keys;         // Over the input, without repeats.
  std::vector<GroupingSet> sets;  // A plain GROUP BY has one, and so has a query without any.
};

// Spells out ROLLUP, CUBE and GROUPING SETS. `bind_key` types one expression of the clause.
GroupBy BindGroupBy(const ast::Select& select,
                    const std::function<Expr(const ast::Expr&)>& bind_key);

// Rewrites expressions over a query's input as expressions over its groups, and then plans those.
class Grouping {
 public:
  // After the last aggregate was lifted. `scope` and `calls` outlive this.
  Grouping(GroupBy group_by, const Scope& scope, const SelectCalls& calls);

  // Throws if `value` reads a column that a group does not determine.
  void Rewrite(Located& value);
  void Rewrite(Expr& expr, size_t position);

  // After the last Rewrite: all that Finish will compute from its input. The caller may change
  // them, as it must to plan their subqueries.
  std::vector<Expr*> InputExpressions();

  // Gives the columns that the rewritten expressions read: the aggregates, and then the keys. With
  // several sets or DISTINCT arguments, the plan is a Let that shares the input.
  Plan Finish(Plan input, ExpansionBudget& expansion) &&;

 private:
  Expr KeyColumn(const Expr& key);
  bool IsDetermined(uint32_t column) const;
  SqlError Ungrouped(uint32_t column, size_t position) const;

  // Columns that a grouped primary key determines join the keys as they are met. Since their number
  // is not known until the end, rewritten expressions see the aggregates first.
  GroupBy group_by_;
  std::vector<LiftedAggregate> aggregates_;  // Without the calls of GROUPING.

  // For each lifted call, the keys that GROUPING names, or none if it is an aggregate proper.
  std::vector<std::vector<uint32_t>> grouping_arguments_;
  const Scope& scope_;
  const SelectCalls& calls_;
};

}  // namespace freshet
