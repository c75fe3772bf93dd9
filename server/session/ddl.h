// CREATE and DROP. They change the transaction's own catalog, which others see when it commits.
#pragma once

#include "server/session/statement_context.h"
#include "sql/binder/bound_statement.h"

namespace freshet {

// For a materialized view or sink, this returns once its job has caught up with its inputs.
void CreateRelation(const BoundCreate& create, const StatementContext& context);

void DropRelations(const BoundDrop& drop, const StatementContext& context);

}  // namespace freshet
