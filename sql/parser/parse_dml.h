// The grammar of INSERT, UPDATE and DELETE.
#pragma once

#include <vector>

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet {

ast::Insert ParseInsert(TokenStream& in, std::vector<ast::CommonTable> with);
ast::Update ParseUpdate(TokenStream& in);
ast::Delete ParseDelete(TokenStream& in);

}  // namespace freshet
