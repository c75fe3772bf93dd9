// The grammar of INSERT, UPDATE, DELETE and TRUNCATE.
#pragma once

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet {

ast::Insert ParseInsert(TokenStream& in, ast::With with);
ast::Update ParseUpdate(TokenStream& in, ast::With with);
ast::Delete ParseDelete(TokenStream& in, ast::With with);
ast::Truncate ParseTruncate(TokenStream& in);

}  // namespace freshet
