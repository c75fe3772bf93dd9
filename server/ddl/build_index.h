// Builds an index within a transaction.
#pragma once

#include "server/statement/statement_context.h"

namespace freshet {

// Returns once its job is live. If the index RestrictsWrites, the transaction holds `parent` alone,
// so that no row escapes both this check and the writers' own.
void BuildIndex(Relation index, const Relation& parent, const StatementContext& context);

}  // namespace freshet
