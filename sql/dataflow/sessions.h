// Maintains Sessions.
//
// Rule:  a row is the span from its time to one gap later. It merges the sessions that it meets and
//        that were open at its arrival watermark, and is late if the result would not be. Taking a
//        row back may shorten or split its session, and is late if a part would not be open.
//        Changes wait for the flush, which takes back a changed session once and gives it once.
// State: a SessionList for each partition, from which a session goes when the frontier passes its
//        end. With calls it holds their states, and otherwise the rows.
// Cost:  a search for each change, or with calls for each stretch of a partition's rows that are
//        near each other. Without calls, a session whose bounds move restates all of its rows,
//        unless it waits to be closed.
#pragma once

#include <memory>

#include "sql/dataflow/time_operators.h"

namespace freshet {

// `plan` outlives the operator.
std::unique_ptr<Operator> MakeSessionsOperator(const Plan& plan, const TimeServices& services,
                                               Outlet outlet);

}  // namespace freshet
