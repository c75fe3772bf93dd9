// Gives what an interval join that is not inner says of one input's rows, apart from their pairs.
//
// Rule:  a row has a match if the weights of its pairs do not add up to 0. That is said at once and
//        corrected later, or in a join that waits, said when the row expires.
// State: (time, row) -> its weight and that of its pairs, until it expires. A row that changes
//        after that brings all its pairs again, so nothing need be known of it.
// Cost:  a hash look-up for each row and pair, or in a join that waits, an append.
#pragma once

#include <memory>

#include "sql/dataflow/operator.h"
#include "sql/plan/plan.h"

namespace freshet {

inline constexpr size_t kAllRowsPort = 0;
inline constexpr size_t kMatchedRowsPort = 1;  // Takes that input's columns of each pair.

// `join` is an IntervalJoin and outlives the operator. `side` is 0 for its left input.
std::unique_ptr<Operator> MakeIntervalLoneRows(const Plan& join, size_t side,
                                               const JobContext& context,
                                               storage::KeyspaceId keyspace, Outlet outlet);

}  // namespace freshet
