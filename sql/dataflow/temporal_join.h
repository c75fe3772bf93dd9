// Maintains a TemporalJoin by event time.
//
// Rule:  both inputs wait in one queue, and leave it in the order of time once the frontier has
//        passed them: a left row at its time, and a version at the later of its time and its
//        arrival watermark. A version replaces its key's unless that is later, and a left row meets
//        what its key then has.
//        A delete without a time of its own takes effect at its arrival watermark, or at its key's
//        last version if that is later. A row that is taken back is such a delete, unless its key
//        has another row before the watermark moves.
// State: the queue, and each key's current version.
// Cost:  a write for each change that waits past its step, and a hash look-up when it is due.
#pragma once

#include <memory>

#include "sql/dataflow/failed_rows.h"
#include "sql/plan/plan.h"

namespace freshet {

// `plan` outlives the operator. Port 0 is its left input.
std::unique_ptr<Operator> MakeTemporalJoinOperator(const Plan& plan, const JobContext& context,
                                                   FailedRows& failed, Outlet outlet);

}  // namespace freshet
