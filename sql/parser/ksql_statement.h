// ksqlDB's statements.
#pragma once

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet::ksql {

// Null, with nothing taken, at what every dialect shares: FLUSH, BEGIN, SET name = value and such.
ast::KsqlPtr ParseOwnStatement(TokenStream& in);

}  // namespace freshet::ksql
