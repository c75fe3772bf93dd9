// Two passes for views. They remove arrays that are as long as a group, and that each change of the
// group would build again. MergeProjections would undo them, so they come after it.
#pragma once

#include "sql/plan/plan.h"

namespace freshet {

// Computes each percentile directly above the Aggregate that collects its values, which can then
// pick it (percentiles.h).
Plan SinkPercentiles(Plan plan);

// INTERSECT ALL and EXCEPT ALL repeat a row by unnesting a series. This gives the Unnest the length
// of the series instead, as a bigint, by which it multiplies the row's weight.
Plan RepeatByWeight(Plan plan);

}  // namespace freshet
