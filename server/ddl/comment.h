// Runs COMMENT ON.
#pragma once

#include "server/statement/statement_context.h"
#include "sql/binder/bound_statement.h"

namespace freshet {

// It waits for others who comment on the object or alter it, and neither waits for its writers nor
// makes them wait. Returns false if the statement must be bound again.
[[nodiscard]] bool SetComment(const BoundComment& comment, const StatementContext& context);

}  // namespace freshet
