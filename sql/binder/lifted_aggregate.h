// A primitive aggregate whose operands are still expressions, and not yet columns of a plan.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sql/expr/expr.h"
#include "sql/plan/aggregate_call.h"

namespace freshet {

struct LiftedSortKey {
  bool operator==(const LiftedSortKey&) const = default;

  Expr value;
  SortOrder order;
};

struct LiftedAggregate {
  bool operator==(const LiftedAggregate&) const = default;

  AggregateKind kind = AggregateKind::kCountRows;
  std::optional<Expr> argument;  // count(*) has none.
  std::vector<LiftedSortKey> order;
  std::optional<Expr> filter;

  // If there are any, `argument` and `order` read these as their columns, in place of the input's.
  // So the primitives of one call see one value of each, which is computed once.
  std::vector<Expr> operands;
  bool distinct = false;  // Each different row of operands counts once.

  // With `distinct` and one operand: `argument` reads a second, the number of rows with that value.
  bool reads_frequency = false;

  // If there are any, this is no aggregate but GROUPING() of these keys.
  std::vector<Expr> grouping;
};

// Those of its expressions that read the query's input.
std::vector<Expr*> InputExpressions(LiftedAggregate& aggregate);

Type ResultType(const LiftedAggregate& aggregate);

// Puts `operands` where the aggregate reads its own. Unless it is kCollect, its filter goes too:
// the argument becomes NULL where that is not true.
LiftedAggregate Inlined(LiftedAggregate aggregate, std::span<const Expr> operands);

// `value` where `condition` is true, and elsewhere NULL without running it.
Expr OnlyWhere(Expr condition, Expr value);

// Adds `expr` unless it is there, and gives its index.
uint32_t Intern(std::vector<Expr>& exprs, const Expr& expr);

// Interns what an inlined aggregate reads in `columns`, and gives the call that reads those.
AggregateCall ToCall(const LiftedAggregate& aggregate, std::vector<Expr>& columns);

}  // namespace freshet
