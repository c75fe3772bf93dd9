// The grammar of operands: literals, names, calls, CASE and parentheses.
#pragma once

#include "sql/ast/expr.h"
#include "sql/parser/token_stream.h"

namespace freshet {

ast::Expr ParsePrimary(TokenStream& in);

}  // namespace freshet
