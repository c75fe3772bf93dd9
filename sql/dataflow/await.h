// Maintains an Await.
//
// Rule:  changes wait in a queue, where a row and its retraction cancel. When a step ends, those
//        that the frontier has passed are handed on.
// State: a TimeQueue of rows.
// Cost:  a write for each change that waits past its step, and one scan when they are due.
#pragma once

#include <memory>

#include "sql/dataflow/operator.h"
#include "sql/plan/plan.h"

namespace freshet {

// `plan` outlives the operator.
std::unique_ptr<Operator> MakeAwaitOperator(const Plan& plan, const JobContext& context,
                                            Outlet outlet);

}  // namespace freshet
