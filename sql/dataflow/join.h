// Maintains an inner equi-join over weighted rows.
//
// Rule:  a batch from either input is joined with all that the other input has sent so far, and
//        then kept. Every pair thus meets exactly once, whichever came first, with the product
//        of its weights.
// State: for each input, its rows by join key (join_side.h). Rows with a NULL key never match and
//        are not kept.
// Cost:  one hash look-up a changed row, plus its matches, and one write a changed key a step.
//        Space is O(|left| + |right|).
#pragma once

#include <memory>
#include <vector>

#include "sql/dataflow/operator.h"
#include "sql/plan/plan.h"

namespace freshet {

// `plan` is a Join, and outlives the operator. Port 0 is its left input.
std::unique_ptr<Operator> MakeJoinOperator(const Plan& plan, const JobContext& context,
                                           Outlet outlet);

std::vector<storage::KeyspaceId> JoinKeyspaces(const Plan& plan, RelationId job);

}  // namespace freshet
