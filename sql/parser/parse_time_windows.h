// The grammar of tumble, hop, cumulate and session in FROM.
#pragma once

#include "sql/ast/query.h"
#include "sql/parser/token_stream.h"

namespace freshet {

bool AtTimeWindows(const TokenStream& in);
ast::TimeWindowsPtr ParseTimeWindows(TokenStream& in);

}  // namespace freshet
