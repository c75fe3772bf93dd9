// Maintains an equi-join of any kind over weighted rows.
//
// Rule:  a batch from either input is joined with all that the other input has sent so far, and
//        then kept. Every pair thus meets exactly once, whichever came first, with the product
//        of its weights. What an outer, semi, anti or mark join says of a row apart from its pairs
//        follows from whether the other input has its key, and is said again when that changes.
// State: for each input, its rows by join key (join_side.h). Rows with a NULL key never match and
//        are not kept. A join that is not inner also counts them (match_counts.h), and one that
//        gives no pairs keeps nothing else of its right input.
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
