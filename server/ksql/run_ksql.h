// Runs the statements of ksqlDB's dialect, but for pull queries, which are bound as any query is.
#pragma once

#include <optional>
#include <string>

#include "server/statement/statement_context.h"
#include "server/statement/statement_result.h"
#include "sql/binder/bound_statement.h"

namespace freshet {

// Nothing if it must run again, on a newer catalog.
std::optional<StatementResult> RunKsql(const BoundKsql& ksql, const StatementContext& context);

std::optional<std::string> WritingCommandName(const BoundKsql& ksql);

}  // namespace freshet
