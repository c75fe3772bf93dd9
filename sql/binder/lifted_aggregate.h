// A primitive aggregate whose operands are still expressions, and not yet columns of a plan.
#pragma once

#include <optional>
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

  // Without `distinct`, only kCollect has one: the others' argument is NULL where FILTER fails.
  std::optional<Expr> filter;

  // If there are any, each different row of these counts once, and `argument` and `order` read them
  // as their columns.
  std::vector<Expr> distinct;

  // If there are any, this is no aggregate but GROUPING() of these keys.
  std::vector<Expr> grouping;
};

// Those of its expressions that read the query's input.
std::vector<Expr*> InputExpressions(LiftedAggregate& aggregate);

Type ResultType(const LiftedAggregate& aggregate);

// Adds what the aggregate reads to `columns`, unless it is there, and gives the call that reads
// those. It must not have `distinct` or `grouping`.
AggregateCall ToCall(const LiftedAggregate& aggregate, std::vector<Expr>& columns);

}  // namespace freshet
