// Turns the rows of one INSERT, UPDATE or DELETE into changes of its transaction, under the
// table's constraints and row locks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "server/session/statement_context.h"
#include "sql/types/batch.h"

namespace freshet {

enum class WriteKind : uint8_t { kInsert, kUpdate, kDelete };

// `rows` has the columns that bound_statement.h lists for that kind. Returns how many rows were
// written. The statement does not see its own changes, which join the transaction at its end.
//
// If another transaction changed one of the rows after the statement's snapshot, it writes nothing
// and returns nothing: run the statement again on the newest version. Its locks are kept, so those
// rows cannot change a second time. Under REPEATABLE READ that is the error 40001 instead.
std::optional<size_t> WriteRows(WriteKind kind, const Relation& table, BatchStream& rows,
                                const StatementContext& context);

}  // namespace freshet
