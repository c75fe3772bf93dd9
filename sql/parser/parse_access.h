// The grammar of statements on roles, privileges, owners and databases.
#pragma once

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet {

// Null, with nothing taken, if the next statement is of another kind.
ast::AccessPtr ParseAccess(TokenStream& in);

}  // namespace freshet
