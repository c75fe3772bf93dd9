// Flink's statements are bound as they run, and so check their own privileges and take their locks.
#pragma once

#include "server/statement/statement_context.h"
#include "sql/binder/context.h"

namespace freshet {

BindContext FlinkBinding(const Catalog& catalog);

// Throws if the role may not run `statement`, or read what `binding` has named.
void Authorize(const BoundStatement& statement, const BindContext& binding);

// `context` in another transaction, which can commit before that of the statement does.
StatementContext Within(Transaction& apart, const StatementContext& context);

// Keeps the tables that a new job scans from being altered. False as in table_locks.h.
[[nodiscard]] bool LockStoredInputs(const Plan& plan, const StatementContext& context);

}  // namespace freshet
