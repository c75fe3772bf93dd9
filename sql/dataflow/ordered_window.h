// Maintains an OrderedWindow, whose rows come in order.
//
// Rule:  a row waits until every row of its frames has come, which its partition's later rows or
//        the frontier show. Then each call's frame moves on to it (moving_frame.h).
// State: for each partition, its counts of rows and of peers, the rows that wait, and each frame.
//        Where all frames are RANGEs with a start, an alarm erases a partition that they have left.
// Cost:  constant for each row and call, however long the frame, unless the call collects it.
#pragma once

#include <memory>

#include "sql/dataflow/failed_rows.h"
#include "sql/plan/plan.h"

namespace freshet {

// `plan` outlives the operator.
std::unique_ptr<Operator> MakeOrderedWindowOperator(const Plan& plan, const JobContext& context,
                                                    FailedRows& failed, Outlet outlet);

}  // namespace freshet
