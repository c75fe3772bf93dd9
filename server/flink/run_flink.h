// Runs the statements that only Flink's dialect has.
#pragma once

#include <optional>
#include <string>

#include "server/statement/session_state.h"
#include "server/statement/statement_context.h"
#include "server/statement/statement_result.h"
#include "sql/binder/bound_statement.h"

namespace freshet {

// Nothing if it must be bound and run again, on the newest version.
std::optional<StatementResult> RunFlink(const BoundFlink& flink, const StatementContext& context);

// Nothing if it changes nothing.
std::optional<std::string> WritingCommandName(const BoundFlink& flink);

// After any error: a statement set that is open will then start no job.
void FailStatementSet(SessionState& session);
void OpenFailedStatementSet(SessionState& session);

}  // namespace freshet
