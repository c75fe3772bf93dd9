// The types and values of Flink's literals.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "sql/ast/expr.h"
#include "sql/expr/expr.h"

namespace freshet {

// Of a number, a string or an interval. Nothing for any other node.
std::optional<Expr> BindFlinkLiteral(const ast::Expr& expr);

Expr IntLiteral(int32_t value);
Expr TextLiteral(std::string_view text);

}  // namespace freshet
