// The grammar of LOCK, and of FOR UPDATE and its like.
#pragma once

#include <vector>

#include "sql/ast/command.h"
#include "sql/ast/query.h"
#include "sql/parser/token_stream.h"

namespace freshet {

ast::LockTables ParseLockTables(TokenStream& in);  // After LOCK.

// Adds as many clauses as there are, which may be none.
void ParseLockingClauses(TokenStream& in, std::vector<ast::LockingClause>& clauses);

}  // namespace freshet
