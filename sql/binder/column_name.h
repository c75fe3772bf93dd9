// Names an output column that has no alias, as PostgreSQL does.
#pragma once

#include <string>

#include "sql/ast/expr.h"

namespace freshet {

std::string DefaultColumnName(const ast::Expr& expr);

}  // namespace freshet
