// The grammar of COPY, cursors, PREPARE, EXECUTE, DISCARD and UNLISTEN.
#pragma once

#include <optional>

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet {

// Nothing, with no token taken, if another statement comes next.
std::optional<ast::Statement::Node> ParseTransfer(TokenStream& in);

}  // namespace freshet
