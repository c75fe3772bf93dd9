// Draws the values of sequences for a statement. A sequence stands outside transactions: every
// statement uses its newest definition and position, and no rollback gives a value back.
#pragma once

#include <cstdint>
#include <span>

#include "server/statement/statement_context.h"
#include "server/system/system_rows.h"

namespace freshet {

// For the rows of a serial or identity column. It never waits for the disk: the commit of the rows
// stores the position too.
void DrawForColumn(const Sequence& source, std::span<int64_t> values,
                   const StatementContext& context);

// Due before a client is shown values that DrawForColumn gave to the table's rows.
void MakeDrawnValuesDurable(const Relation& table, const StatementContext& context);

SequencePosition PositionOf(const Relation& sequence, const StatementContext& context);

// The one row of the sequence that `rows` are of.
void AddPositionRow(SystemRows& rows, const StatementContext& context);

}  // namespace freshet
