// Runs a statement that only Flink's dialect has.
#pragma once

#include <optional>

#include "server/statement/statement_context.h"
#include "server/statement/statement_result.h"
#include "sql/binder/bound_statement.h"

namespace freshet {

// Nothing if it must be run again over a newer catalog.
std::optional<StatementResult> RunFlink(const BoundFlink& flink, const StatementContext& context);

}  // namespace freshet
