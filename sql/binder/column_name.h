// Names an output column that has no alias, as PostgreSQL does.
#pragma once

#include <string>

#include "sql/ast/expr.h"
#include "sql/binder/context.h"

namespace freshet {

std::string DefaultColumnName(const ast::Expr& expr);

// Of an expression that has been bound, which tells what (SELECT * ...) is named after.
std::string DefaultColumnName(const ast::Expr& expr, const Expr& bound, const BindContext& context);

std::string NumberedColumnName(size_t index);  // EXPR$0 is the first.

// Of those that are alike, the second gains a 0, the third a 1, and so on.
void NumberRepeatedNames(std::vector<std::string>& names);

}  // namespace freshet
