// The grammar of what a session carries out by itself: transactions, settings and FLUSH.
#pragma once

#include <optional>

#include "sql/ast/command.h"
#include "sql/parser/token_stream.h"

namespace freshet {

// Nothing, with no token taken, if the statement is of another kind.
std::optional<ast::Command> ParseCommand(TokenStream& in);

}  // namespace freshet
