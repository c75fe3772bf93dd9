// Finds the rows of a table that have given values in given columns, as a foreign key needs them:
// through a key or an index if one serves, in the newest version, and locked.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/statement/statement_context.h"
#include "sql/ast/lock_mode.h"
#include "sql/types/batch.h"

namespace freshet {

struct FoundRows {
  Batch rows;                    // All the table's columns.
  std::vector<uint32_t> sought;  // For each, the first row of the values that it has.
};

// `values` have no NULL. They are of the types in which they are compared, to which `columns` cast.
// With `first_only`, one row is given for each of them. No other transaction can take the values
// from the rows that are given until this one ends.
std::vector<FoundRows> LockRowsWithValues(const Relation& table, std::span<const uint32_t> columns,
                                          const Batch& values, LockMode mode, bool first_only,
                                          const StatementContext& context);

// Those of `values` that no row has. One row of each of the others is locked, as above.
Batch LockOrFindMissing(const Relation& table, std::span<const uint32_t> columns,
                        const Batch& values, LockMode mode, const StatementContext& context);

}  // namespace freshet
