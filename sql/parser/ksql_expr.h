// ksqlDB's expressions and types.
#pragma once

#include "sql/ast/expr.h"
#include "sql/parser/token_stream.h"

namespace freshet::ksql {

// A column is a ColumnName with at most one qualifier, and a function's name is in upper case.
// s->f is a Field, and s->* an AllFields. * and a.* are a Star.
ast::Expr ParseExpr(TokenStream& in);

// One without AND, OR, NOT or a comparison outside parentheses.
ast::Expr ParseValueExpr(TokenStream& in);

ast::TypeName ParseType(TokenStream& in);

}  // namespace freshet::ksql
