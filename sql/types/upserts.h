// Changes that name their rows by key, as captured databases and change topics send them.
#pragma once

#include <cstdint>
#include <vector>

#include "sql/types/batch.h"

namespace freshet {

// A value that the upstream left out because it did not change. The batch holds NULL in its place.
struct KeptValue {
  uint32_t row;
  uint32_t column;

  // It is taken from the stored row that this row of the batch replaced or deleted: `row` itself,
  // or an earlier one if the key changed.
  uint32_t from_row;
};

// They take effect in order. A row of weight 1 replaces any that has its key. A row of weight -1
// deletes any that has its key, and its other columns mean nothing.
struct Upserts {
  Batch rows;
  std::vector<KeptValue> kept;  // By row.
};

}  // namespace freshet
