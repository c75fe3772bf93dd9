// Ends the state of groupings, joins, rankings and windows. One that is keyed by a time drops past
// times, which changes no result: no row whose key has expired can come.
#pragma once

#include "sql/optimizer/time_columns.h"

namespace freshet {

// State is dropped by ranges of keys, so the time must lead.
Plan PutTimeKeysFirst(Plan plan, FrontierTable& frontiers);

// Sets `expiry` in each node whose first key is such a time.
void ExpireState(Plan& plan, FrontierTable& frontiers);

// For a plan with a state_ttl, whose nodes are marked as append-only: says which may forget idle
// keys. Returns whether a row can then stay in the result and come again.
bool ForgetIdleKeys(Plan& plan, FrontierTable& frontiers);

}  // namespace freshet
