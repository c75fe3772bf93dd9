// Writes changes to a relation's rows in its Layout (sql/plan/plan.h). sql/query reads them.
#pragma once

#include "sql/plan/plan.h"
#include "sql/types/batch.h"
#include "storage/store/run.h"

namespace freshet {

// For kKeyed and kHashed. `changes` has all the relation's columns. Weights add up in the store, so
// nothing is read, and an update is the old row with weight -1 and the new one with +1.
void WriteRowChanges(const Layout& layout, const Batch& changes, storage::RunBuilder& run);

}  // namespace freshet
