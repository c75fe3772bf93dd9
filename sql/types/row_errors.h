// Rows for which a computation failed. A one-shot query raises the first; a view sets them aside.
#pragma once

#include <cstdint>
#include <vector>

#include "sql/types/sql_error.h"

namespace freshet {

struct RowError {
  uint32_t row;
  SqlError error;
};

// Where a function takes a `RowErrors*`, null means: throw the first error. Otherwise it adds one
// entry for each failing row, in any order, and gives NULL for that row.
using RowErrors = std::vector<RowError>;

}  // namespace freshet
