// Plans the aggregates of one grouping set, with DISTINCT as a grouping of its own below it.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "sql/binder/lifted_aggregate.h"
#include "sql/plan/plan.h"

namespace freshet {

// How often PlanAggregates asks for its input.
size_t InputReads(std::span<const LiftedAggregate> aggregates);

// Gives the keys and then the aggregates. Keys, operands and filters are plain columns of the
// input.
Plan PlanAggregates(const std::function<Plan()>& input, std::span<const Expr> keys,
                    std::span<const LiftedAggregate> aggregates);

}  // namespace freshet
