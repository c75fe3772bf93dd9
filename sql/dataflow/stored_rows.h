// Writes and decodes a relation's rows in its Layout (sql/plan/plan.h).
//
// A row's original columns are followed by those that ALTER TABLE added, each as a row of its own,
// up to the last that differs from what older rows hold. So adding a column rewrites nothing, a row
// has one form whenever it was written and can cancel, and an older layout can read a newer row.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "sql/plan/plan.h"
#include "sql/types/batch.h"
#include "storage/store/run.h"

namespace freshet {

// For kKeyed and kHashed. `changes` has all the relation's columns. Weights add up in the store, so
// nothing is read, and an update is the old row with weight -1 and the new one with +1.
void WriteRowChanges(const Layout& layout, const Batch& changes, storage::RunBuilder& run);

// `rows` has all the relation's columns.
ByteRows EncodeStoredKeys(const Layout& layout, const Batch& rows);

std::vector<Column> DecodeStoredRows(const Layout& layout, std::span<const std::string_view> rows,
                                     std::span<const uint32_t> wanted);

// Gives rows from before an ALTER TABLE the columns that were added since.
void WidenRows(const Layout& layout, Batch& rows);

}  // namespace freshet
