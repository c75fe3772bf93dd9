// Maintains a Window.
//
// Rule:  a flush applies a partition's changes, and computes again the rows whose calls read a
//        changed one (window_reach.h). Only results that differ from the stored ones are handed on.
// State: each partition's rows with their results, as PagedRows. In a partition of several pages,
//        each page's note is the carry (window_carry.h) of all the rows up to its end.
// Cost:  lag, lead and bounded frames read the neighbourhood of a change. Ranks, and frames from
//        UNBOUNDED PRECEDING, go on from the change until a page's carry comes out as it was, so an
//        append reads the last pages. ntile, percent_rank, cume_dist and frames over the whole
//        partition read all of it, once a step, if its total changes. All that is done in pieces.
//
// These instead read from a change to the partition's end, or to its start, and hold all of that in
// memory: a frame from a moving start to UNBOUNDED FOLLOWING; an unbounded frame with EXCLUDE or
// DISTINCT, of nth_value, or of an aggregate that collects; and lag or lead by an offset that is
// not constant.
#pragma once

#include <memory>
#include <vector>

#include "sql/dataflow/failed_rows.h"
#include "sql/dataflow/operator.h"
#include "sql/plan/plan.h"

namespace freshet {

// `plan` is a Window, and outlives the operator.
std::unique_ptr<Operator> MakeWindowOperator(const Plan& plan, const JobContext& context,
                                             FailedRows& failed, Outlet outlet);

std::vector<storage::KeyspaceId> WindowKeyspaces(const Plan& plan, RelationId job);

}  // namespace freshet
