// FETCH and MOVE, in every direction.
#pragma once

#include "server/statement/portal_table.h"
#include "server/statement/statement_result.h"
#include "sql/ast/transfer.h"

namespace freshet {

// `cursor` belongs to `portal`. It moves on as the result is read.
StatementResult RunFetch(const ast::Fetch& fetch, PortalPtr portal, Cursor& cursor);

}  // namespace freshet
