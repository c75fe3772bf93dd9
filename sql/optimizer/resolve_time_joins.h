// Completes the temporal and ASOF joins that the binder made: finds their keys and times in their
// conditions, and tells a join by arrival from one by event time.
#pragma once

#include "sql/plan/plan.h"

namespace freshet {

// It runs before any columns are pruned. In a query that `runs_once`, a join by arrival becomes an
// ordinary one.
Plan ResolveTimeJoins(Plan plan, bool runs_once);

}  // namespace freshet
