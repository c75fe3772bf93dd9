// The RowSource of pg_locks.
#pragma once

#include "server/statement/statement_context.h"
#include "server/system/system_rows.h"

namespace freshet {

void AddLockRows(SystemRows& rows, const StatementContext& context);

}  // namespace freshet
