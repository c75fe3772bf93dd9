// Finds the function that a call in Flink SQL means.
#pragma once

#include <optional>

#include "sql/binder/bind_expr.h"

namespace freshet {

// Nothing for an aggregate, or for a name that Flink lacks, which is left to PostgreSQL's rules.
std::optional<Expr> BindFlinkCall(const ast::FunctionCall& call, const ast::Expr& expr,
                                  const ExprSite& site);

}  // namespace freshet
