// The rows of pg_prepared_statements and pg_cursors.
#pragma once

#include "server/statement/statement_context.h"
#include "server/system/system_rows.h"

namespace freshet {

void AddPreparedStatements(SystemRows& rows, const StatementContext& context);
void AddCursors(SystemRows& rows, const StatementContext& context);

}  // namespace freshet
