// A subscription outlasts the catalog in which it was bound, and must not outlast its meaning or
// its user's right to it.
#pragma once

#include "server/statement/prepared_statement.h"

namespace freshet {

// Throws if in `catalog` something that the SUBSCRIBE names is dropped, redefined or short of a
// column, or its role may no longer read that.
void CheckStanding(const CompiledStatement& subscribe, const Catalog& catalog);

}  // namespace freshet
