// Maintains GROUP BY and DISTINCT over weighted rows.
//
// Rule:  the first change to a group in a step notes its output row. When the step ends, a group
//        whose row differs takes the old one back and gives the new. A group without rows has no
//        output, except that an aggregate without keys always has one row.
// State: group key -> accumulators (group_table.h). An empty group is erased.
// Cost:  one hash look-up a changed row, and one write a changed group a step. Space is O(groups),
//        plus O(values) for min and max over input that is not append-only.
#pragma once

#include <memory>

#include "sql/dataflow/failed_rows.h"
#include "sql/dataflow/operator.h"
#include "sql/plan/plan.h"

namespace freshet {

// `plan` is an Aggregate or a Project that PicksPercentiles of one, and outlives the operator.
std::unique_ptr<Operator> MakeAggregateOperator(const Plan& plan, const JobContext& context,
                                                FailedRows& failed, Outlet outlet);

}  // namespace freshet
