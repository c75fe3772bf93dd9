// What an index's job will make of a table's changes, worked out before they are committed.
#pragma once

#include <cstdint>
#include <vector>

#include "sql/catalog/relation.h"
#include "sql/types/batch.h"

namespace freshet {

struct IndexEntries {
  Batch rows;                     // All the index's columns, with the weights of the changes.
  std::vector<uint32_t> sources;  // The change that each comes from. A partial index skips some.
};

// Throws what the index's expressions do.
IndexEntries EntriesOf(const Relation& index, const Batch& changes);

}  // namespace freshet
