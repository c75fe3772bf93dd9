// Maintains a TemporalJoin by arrival.
//
// Rule:  left rows wait for the end of their step, and in a new view until the right input has been
//        backfilled. Each then meets the right rows that have its key. One that is taken back meets
//        again what it met then.
// State: the right rows by key, the left rows that wait, and if the left input can take rows back,
//        what each of them has met.
// Cost:  a hash look-up a row, plus its matches. The right rows of a batch's keys are in memory
//        together.
#pragma once

#include <memory>
#include <set>

#include "sql/dataflow/failed_rows.h"
#include "sql/plan/plan.h"

namespace freshet {

// `plan` outlives the operator. Port 0 is its left input.
std::unique_ptr<Operator> MakeLookupJoinOperator(const Plan& plan, const JobContext& context,
                                                 FailedRows& failed, Outlet outlet);

// Those that the right input of any such join in `plan` reads. A new job moves no frontier until it
// has caught up with them.
std::set<RelationId> RelationsLookedUp(const Plan& plan);

}  // namespace freshet
