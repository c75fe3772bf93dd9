// The grammar of the LIKE clause of CREATE TABLE.
#pragma once

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet {

// Reads LIKE table {INCLUDING | EXCLUDING} ..., and adds it after the columns so far.
void ParseLike(TokenStream& in, ast::TableElements& elements);

}  // namespace freshet
