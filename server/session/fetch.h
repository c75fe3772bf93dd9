// FETCH and MOVE, in every direction.
#pragma once

#include "server/session/portal_table.h"
#include "server/session/statement_result.h"
#include "sql/ast/transfer.h"

namespace freshet {

// `cursor` belongs to `portal`. It moves on as the result is read.
StatementResult RunFetch(const ast::Fetch& fetch, PortalPtr portal, Cursor& cursor);

}  // namespace freshet
