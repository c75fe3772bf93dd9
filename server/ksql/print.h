// PRINT: a topic's records as they come, whatever their format.
#pragma once

#include "server/statement/statement_context.h"
#include "server/statement/statement_result.h"
#include "sql/ast/ksql.h"

namespace freshet {

// The rows end only at the LIMIT. Their stream gives an empty batch after each wait for records,
// and takes time to destroy.
StatementResult PrintTopic(const ast::KsqlPrint& print, const StatementContext& context);

}  // namespace freshet
