// Runs statements on roles, privileges, owners and databases within a transaction.
#pragma once

#include "server/statement/statement_context.h"
#include "sql/ast/access.h"

namespace freshet {

// False, with nothing changed, if it must be run again on the newest version.
[[nodiscard]] bool RunAccess(const ast::AccessStatement& statement,
                             const StatementContext& context);

// Throws 25001 for what PostgreSQL refuses inside a transaction block.
void CheckMayJoinBlock(const ast::AccessStatement& statement);

}  // namespace freshet
