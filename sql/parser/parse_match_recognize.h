// The grammar of MATCH_RECOGNIZE.
#pragma once

#include "sql/ast/query.h"
#include "sql/parser/token_stream.h"

namespace freshet {

// The word is not reserved, so t match_recognize (a, b) is still an alias.
bool AtMatchRecognize(const TokenStream& in);

// The clause is next. It leaves the result's alias unread.
ast::FromItem ParseMatchRecognize(TokenStream& in, ast::FromItem input);

}  // namespace freshet
