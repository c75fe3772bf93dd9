// SELECT ... FOR UPDATE and its like. A statement that locks a row which has changed since its
// snapshot runs again on the newest version, as an UPDATE does.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "server/session/prepared_statement.h"
#include "server/session/statement_context.h"
#include "server/session/statement_result.h"

namespace freshet {

bool LocksRows(const Plan& plan);

// Takes the table locks that go with the row locks of a plan.
void PrepareRowLocks(const Plan& plan, const StatementContext& context);

// Gives those of `rows` that were not skipped.
std::vector<uint32_t> LockSelectedRows(std::span<const RowLocking> lockings, const Batch& rows,
                                       const StatementContext& context);

// As RunStatement, for one that locks rows. All of its result is read before any is given.
std::optional<StatementResult> RunLockingStatement(const CompiledPtr& compiled,
                                                   const StatementContext& context);

}  // namespace freshet
