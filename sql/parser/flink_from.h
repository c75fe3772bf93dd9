// The table functions of Flink's FROM: TABLE(...), and TUMBLE, HOP, CUMULATE and SESSION.
#pragma once

#include <optional>

#include "sql/ast/query.h"
#include "sql/parser/token_stream.h"

namespace freshet::flink {

// Stops before the alias. Nothing if no such function comes next.
std::optional<ast::FromItem> ParseOwnTableFunction(TokenStream& in);

}  // namespace freshet::flink
