// ALTER and TRUNCATE within a transaction. Both hold their table alone until it ends.
#pragma once

#include "server/statement/statement_context.h"
#include "sql/binder/bound_statement.h"

namespace freshet {

// These return false, having changed nothing, if the statement must be bound and run again.
[[nodiscard]] bool AlterRelation(const BoundAlter& alter, const StatementContext& context);
[[nodiscard]] bool TruncateTables(const BoundTruncate& truncate, const StatementContext& context);

}  // namespace freshet
