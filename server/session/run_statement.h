// Runs each kind of statement that the binder resolves: queries, writes, DDL and EXPLAIN.
#pragma once

#include <optional>
#include <string>

#include "server/statement/prepared_statement.h"
#include "server/statement/statement_context.h"
#include "server/statement/statement_result.h"

namespace freshet {

// The name of a statement that changes something, such as "INSERT" or "DROP VIEW".
std::optional<std::string> WritingCommandName(const BoundStatement& bound);

// `compiled` is for the context's catalog. Nothing means that a write met newer rows than its
// snapshot's, did nothing, and is to be run again on the newest version.
std::optional<StatementResult> RunStatement(const CompiledPtr& compiled,
                                            const StatementContext& context);

}  // namespace freshet
