// Runs ALTER ... SET SCHEMA.
#pragma once

#include <string>

#include "server/statement/statement_context.h"

namespace freshet {

// Its indexes and the sequences that it owns go with it. The transaction holds `relation` alone.
// False if the statement must be bound again.
[[nodiscard]] bool MoveToSchema(const RelationPtr& relation, const std::string& schema,
                                const StatementContext& context);

}  // namespace freshet
