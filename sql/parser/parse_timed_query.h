// The grammar of SUBSCRIBE, and of AS OF after a query.
#pragma once

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet {

ast::TimedQueryPtr ParseSubscribe(TokenStream& in);

// Makes a statement of the query that has just been read, with the AS OF that may follow it.
ast::Statement::Node FinishQueryStatement(TokenStream& in, ast::Query query);

// False where "of" is an alias, as it may be in PostgreSQL.
bool AtAsOf(const TokenStream& in);

}  // namespace freshet
