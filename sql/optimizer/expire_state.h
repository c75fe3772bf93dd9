// Lets a grouping, join, ranking or window that is keyed by a time drop the state of past times. It
// changes no result: no row whose key has expired can come.
#pragma once

#include "sql/optimizer/time_columns.h"

namespace freshet {

// State is dropped by ranges of keys, so the time must lead.
Plan PutTimeKeysFirst(Plan plan, FrontierTable& frontiers);

// Sets `expiry` in each node whose first key is such a time.
void ExpireState(Plan& plan, FrontierTable& frontiers);

}  // namespace freshet
