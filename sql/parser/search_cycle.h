// The SEARCH and CYCLE clauses of a recursive query, which stand for more columns in its two terms.
#pragma once

#include "sql/ast/query.h"
#include "sql/parser/token_stream.h"

namespace freshet {

// Reads the clauses that follow `table`, if there are any, and rewrites its query.
void ParseSearchAndCycle(TokenStream& in, ast::CommonTable& table);

}  // namespace freshet
