// Expressions as SQL-like text, for EXPLAIN and error records.
#pragma once

#include <span>
#include <string>

#include "sql/expr/expr.h"

namespace freshet {

// As in "((price * 2) > 100)": every operator has parentheses. A column past the end of
// `column_names` prints as "#3".
std::string ToString(const Expr& expr, std::span<const std::string> column_names = {});

}  // namespace freshet
