// Maintains an AsofJoin.
//
// Rule:  every row has a position, such that a left row meets the last right row before it. A right
//        row that comes or goes changes what the left rows up to the next right row meet.
// State: for each key, the right rows and then the left rows, by position (paged_rows.h). Rows with
//        a NULL key or time never match and are not kept.
// Cost:  a search and a page written for each change, plus the left rows whose match changes.
#pragma once

#include <memory>

#include "sql/dataflow/operator.h"
#include "sql/plan/time_nodes.h"

namespace freshet {

// How a left row finds its right row among those of its key.
struct Nearness {
  static Nearness Of(const Plan& join);  // An AsofJoin, or a TemporalJoin with times.

  // These compare as bytes, and none of the left input equals one of the right. `port` is 0 for the
  // left.
  ByteRows Positions(const Batch& rows, size_t port) const;

  // Those without a NULL in their key or time.
  std::vector<uint32_t> Matchable(const Batch& rows, size_t port) const;

  const Join& join;
  uint32_t left_time;
  uint32_t right_time;
  bool looks_back = true;
  bool is_strict = false;
  std::vector<SortKey> ties;  // The last in this order is met.
};

// `plan` outlives the operator. Port 0 is its left input.
std::unique_ptr<Operator> MakeAsofJoinOperator(const Plan& plan, const JobContext& context,
                                               Outlet outlet);

}  // namespace freshet
