// Whether a running job can take a new plan.
//
// A ReplaceRelation of a sink or a materialized view under the same id needs no StartJob: the job
// goes on from its offsets, with its state, its rows and its undelivered changes. So does one that
// gives a source more columns. One that gives a source another `topic`, and that topic's `start`,
// has all its readers go on from there.
#pragma once

#include "sql/catalog/relation.h"

namespace freshet {

// Both have been planned. True if `after` reads the same sources, feeds the same operators with
// state the same columns, and has the columns of `before` first. Those that a ksqlDB table's view
// gains are NULL in the rows that it has. If true, `after` has been made to fit what is stored: it
// has the ids of those operators, and its `layout.added`.
[[nodiscard]] bool CanGoOnFrom(const Relation& before, Relation& after);

}  // namespace freshet
