// Runs a CREATE OR REPLACE VIEW whose view exists.
#pragma once

#include "server/statement/statement_context.h"
#include "sql/binder/bound_statement.h"

namespace freshet {

// The views that read it follow. Throws 0A000 if that would change the query of a materialized view
// or a sink. False if the statement must be bound again.
[[nodiscard]] bool ReplaceView(const BoundCreate& create, const StatementContext& context);

}  // namespace freshet
