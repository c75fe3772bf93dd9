// Maintains an IntervalJoin.
//
// Rule:  a batch from either input is joined with the other's rows that are within its reach in
//        time, and then kept, so every pair meets exactly once. The condition judges each pair.
//        What a join that is not inner says of a row follows from its pairs (interval_lone_rows.h).
// State: for each input, its rows by time bucket and join key (time_buckets.h). A bucket goes when
//        its last row has expired, so no row stays for more than one interval longer.
// Cost:  three hash look-ups a row, plus the rows of its key in two buckets, and one append for
//        each changed key a step.
#pragma once

#include <memory>

#include "sql/dataflow/failed_rows.h"
#include "sql/plan/plan.h"

namespace freshet {

// `plan` outlives the operator. Port 0 is its left input.
std::unique_ptr<Operator> MakeIntervalJoinOperator(const Plan& plan, const JobContext& context,
                                                   FailedRows& failed, Outlet outlet);

}  // namespace freshet
