// In older data directories the sequence of a serial or identity column is no relation. Its options
// are in the column, and kSequencesKeyspace holds, as a varint, how many values it has given.
#pragma once

#include <functional>

#include "sql/catalog/catalog.h"
#include "storage/store/store.h"

namespace freshet {

// Adds a relation for each such sequence to `catalog`, and stages it. False if there was none.
bool UpgradeOlderSequences(Catalog& catalog, storage::Store& store,
                           const std::function<RelationId()>& new_id);

}  // namespace freshet
