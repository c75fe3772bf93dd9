// SELECT ... FOR UPDATE and its like. A statement that locks a row which has changed since its
// snapshot runs again on the newest version, as an UPDATE does.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "server/statement/statement_context.h"
#include "server/statement/statement_result.h"

namespace freshet {

bool LocksRows(const Plan& plan);

// Takes the table locks that go with the row locks of a plan.
void PrepareRowLocks(const Plan& plan, const StatementContext& context);

// Gives those of `rows` that were not skipped.
std::vector<uint32_t> LockSelectedRows(std::span<const RowLocking> lockings, const Batch& rows,
                                       const StatementContext& context);

// Reads all of a result now, so that no row is given before every one is locked.
void HoldResult(StatementResult& result, MemoryBudget& budget);

}  // namespace freshet
