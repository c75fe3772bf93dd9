// Runs SUBSCRIBE. Columns of a table or a materialized view are followed in its own log. Any other
// query becomes a job, like a materialized view that is never committed.
#pragma once

#include "server/statement/prepared_statement.h"
#include "server/statement/statement_context.h"
#include "server/statement/statement_result.h"

namespace freshet {

// The rows of the result may outlast the statement and its transaction, but not the session.
StatementResult Subscribe(const CompiledPtr& compiled, const StatementContext& context);

}  // namespace freshet
