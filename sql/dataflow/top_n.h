// Maintains a TopN as at most two splits (leading_rows.h): one at the end of its range of rows, and
// one at its offset.
#pragma once

#include <memory>
#include <vector>

#include "sql/dataflow/failed_rows.h"
#include "sql/dataflow/operator.h"
#include "sql/plan/plan.h"

namespace freshet {

// `plan` is a TopN, and outlives the operator.
std::unique_ptr<Operator> MakeTopNOperator(const Plan& plan, const JobContext& context,
                                           FailedRows& failed, Outlet outlet);

std::vector<storage::KeyspaceId> TopNKeyspaces(const Plan& plan, RelationId job);

}  // namespace freshet
