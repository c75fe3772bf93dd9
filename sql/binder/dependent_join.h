// Joins rows to a subquery that is a function of each, in a way that leaves no OuterColumn of it.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "sql/binder/correlation.h"

namespace freshet {

struct Dependent {
  Plan plan;
  std::vector<Expr> arguments;    // Over the outer rows: the values of the plan's OuterColumns.
  std::optional<Expr> guard;      // Outer rows where this is not true have no use for the answer.
  bool computes_outputs = false;  // The join's condition will read the subquery's columns.
  bool waits_for_rows = false;    // Even if uncorrelated, it is not to fail without an outer row.
};

// An expression "of the subquery" is over the columns of `inner().plan` and OuterColumns.
class DependentJoin {
 public:
  // `rows` keeps its columns and gains more. It is a whole plan again once Finish has been called.
  DependentJoin(Plan& rows, Dependent dependent, EmptyGroup empty_group,
                ExpansionBudget& expansion);

  Decorrelated& inner() { return inner_; }

  // Makes an expression of the subquery one over the pairs of the next join.
  Expr OverPairs(Expr expr) const;

  // Gives a column that says whether `right`, whose first columns are those of the inner plan, has
  // a row that passes the inner terms and `condition`, which is an expression of the subquery.
  Expr Mark(Plan right, Expr condition);

  // Makes the inner plan a Get, which may be copied.
  void ShareInner();

  // Makes the outputs NULL where a left join pads the inner plan.
  void PadOutputs();

  void Finish() &&;

 private:
  void ComputeArguments(const std::optional<Expr>& guard);
  void UseDomain(Dependent dependent, bool guards_failures, EmptyGroup empty_group);
  void Share(SharedId id, Plan& plan);

  Plan& rows_;
  std::vector<Expr> arguments_;
  ExpansionBudget& expansion_;
  Decorrelated inner_;
  std::vector<std::pair<SharedId, Plan>> shared_;
};

// Whether the subquery has a row. Like the others below, it widens `rows` and answers over them.
Expr JoinExists(Plan& rows, Dependent dependent, ExpansionBudget& expansion);

// The columns of a subquery that gives at most one row, or NULLs.
std::vector<Expr> JoinSingleRow(Plan& rows, Dependent dependent, ExpansionBudget& expansion);

// Whether the plan is an aggregate of all its input, or a projection of one.
bool IsWholeAggregate(const Plan& plan);

}  // namespace freshet
