// Applies a sink's changes to a table, and finds the rows that it refuses.
//
// A statement that fails is halved until single rows do. Those are held until the transaction's
// other rows are in, and tried again, since what they collide with may be about to go. If an update
// still fails, the key's earlier row is deleted: the table lacks a row rather than shows a stale
// one. That also lets two rows swap a unique value.
//
// Cost: a statement for each batch, and about 2 log n more for each row that fails.
#pragma once

#include <memory>

#include "server/connectors/sink.h"
#include "server/database_sinks/table_settings.h"
#include "server/database_sinks/target_table.h"

namespace freshet {

// `settings` outlives the writer.
std::unique_ptr<SinkWriter> MakeTargetWriter(const TableSettings& settings,
                                             std::unique_ptr<TargetTable> table);

}  // namespace freshet
