// Maintains a ClockFilter.
//
// Rule:  a comparison with a value that never falls changes at most twice, at times that follow
//        from the row. A change is handed on if the condition holds now, and queued with its sign
//        for each later time at which that starts or stops. A retraction cancels those entries.
// State: a TimeQueue of rows. One that can never enter or leave again is not in it.
// Cost:  a write for each time that a row will enter or leave. Finding the time is a subtraction
//        for now() plus a constant, and otherwise a binary search over the whole batch.
#pragma once

#include <memory>

#include "sql/dataflow/operator.h"
#include "sql/plan/plan.h"

namespace freshet {

// `plan` outlives the operator.
std::unique_ptr<Operator> MakeClockFilterOperator(const Plan& plan, const JobContext& context,
                                                  Outlet outlet);

}  // namespace freshet
