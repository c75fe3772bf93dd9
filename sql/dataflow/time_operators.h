// Chooses the operator for each node of sql/plan/time_nodes.h.
#pragma once

#include <memory>
#include <vector>

#include "sql/dataflow/failed_rows.h"
#include "sql/dataflow/late_rows.h"

namespace freshet {

// All of it outlives the operators.
struct TimeServices {
  const JobContext& context;
  FailedRows& failed;
  LateRows& late;
};

// `plan` is not a Stamp, and outlives the operator.
std::unique_ptr<Operator> MakeTimeOperator(const Plan& plan, const TimeServices& services,
                                           Outlet outlet);

// Whether its operator needs batches one at a time, in the order in which the job read them.
bool NeedsOrder(const Plan& plan);

std::vector<storage::KeyspaceId> TimeOperatorKeyspaces(const Plan& plan, RelationId job);

}  // namespace freshet
