// The grammar of windows: OVER, the WINDOW clause, and frames.
#pragma once

#include "sql/ast/query.h"
#include "sql/parser/token_stream.h"

namespace freshet {

ast::Window ParseOver(TokenStream& in);  // What follows the keyword.
ast::NamedWindow ParseNamedWindow(TokenStream& in);

}  // namespace freshet
