// REFRESH, VACUUM, ANALYZE and CHECKPOINT, which ask for what Freshet does all the time.
#pragma once

#include "server/statement/statement_context.h"
#include "server/statement/statement_result.h"
#include "sql/ast/command.h"

namespace freshet {

// Checks the names. Only REFRESH does more: it waits as FLUSH does.
StatementResult RunUpkeep(const ast::Upkeep& upkeep, const StatementContext& context);

}  // namespace freshet
