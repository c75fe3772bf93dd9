// The grammar of REFRESH, VACUUM, ANALYZE and CHECKPOINT.
#pragma once

#include <optional>

#include "sql/ast/command.h"
#include "sql/parser/token_stream.h"

namespace freshet {

// Nothing, and no token taken, if the statement is of another kind.
std::optional<ast::Upkeep> ParseUpkeep(TokenStream& in);

}  // namespace freshet
