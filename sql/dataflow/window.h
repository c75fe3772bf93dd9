// Maintains a Window.
#pragma once

#include <memory>
#include <vector>

#include "sql/dataflow/failed_rows.h"
#include "sql/dataflow/operator.h"
#include "sql/plan/plan.h"

namespace freshet {

// `plan` is a Window, and outlives the operator.
std::unique_ptr<Operator> MakeWindowOperator(const Plan& plan, const JobContext& context,
                                             FailedRows& failed, Outlet outlet);

std::vector<storage::KeyspaceId> WindowKeyspaces(const Plan& plan, RelationId job);

}  // namespace freshet
