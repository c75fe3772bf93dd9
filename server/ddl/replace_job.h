// Whether a running job can take a new plan.
//
// A ReplaceRelation of a sink or a materialized view under the same id needs no StartJob: the job
// goes on from its offsets, with its state, its rows and its undelivered changes. So does one that
// gives a source more columns. One that gives a source another `topic`, and that topic's `start`,
// has all its readers go on from there.
#pragma once

#include "sql/catalog/relation.h"

namespace freshet {

// Both have been planned. True if `after` reads the same sources, has the same operators with state
// over the same columns, and has the columns of `before` first. The view of a ksqlDB table may gain
// columns too, which are NULL in the rows that it has. For a sink or a view that gains some, this
// fills in `after.layout.added`, without which its older rows could not be read.
[[nodiscard]] bool CanGoOnFrom(const Relation& before, Relation& after);

}  // namespace freshet
