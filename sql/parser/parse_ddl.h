// The grammar of CREATE, ALTER and DROP.
#pragma once

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet {

ast::Statement::Node ParseCreate(TokenStream& in);
ast::Alter ParseAlter(TokenStream& in);
ast::Drop ParseDrop(TokenStream& in);

bool AcceptTemporary(TokenStream& in);  // In any of its spellings.
void MakeTemporary(ast::QualifiedName& name);

}  // namespace freshet
