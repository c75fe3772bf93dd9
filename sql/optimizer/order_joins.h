// Turns a list of inputs and the conditions between them into a tree of joins.
#pragma once

#include <functional>
#include <vector>

#include "sql/optimizer/estimates.h"
#include "sql/optimizer/terms.h"
#include "sql/plan/plan.h"

namespace freshet {

// The rows of the inputs' product that pass `terms`. Those read, and the result gives, the inputs'
// columns side by side. Joins on a unique key come first, and of those the one that is expected
// to give the fewest rows, since a view stores what each join gives the next. Otherwise inputs are
// joined in the order given, except that one waits while no equality ties it to the others. So a
// cross join is left only where nothing else will do.
//
// Before all that come joins that compare timestamps of two inputs which `may_have_time`. After any
// other join those would be no time columns, and their state would never end.
Plan OrderJoins(std::vector<Plan> inputs, Terms terms, const StoredBytes& stored_bytes,
                const std::function<bool(const Plan&)>& may_have_time);

}  // namespace freshet
