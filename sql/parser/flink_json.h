// The standard's JSON functions, as Flink spells them. flink_expr.h lists the calls they become.
#pragma once

#include <optional>

#include "sql/ast/expr.h"
#include "sql/parser/token_stream.h"

namespace freshet::flink {

std::optional<ast::Expr> ParseJsonCall(TokenStream& in);  // Nothing if none comes next.

inline bool AtJsonTest(const TokenStream& in) { return in.AtAny({"is json", "is not json"}); }
ast::Expr ParseJsonTest(TokenStream& in, ast::Expr value);

}  // namespace freshet::flink
