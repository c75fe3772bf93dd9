// Types a call of a function in the registry, and hands over those of other kinds.
#pragma once

#include <span>

#include "sql/binder/bind_expr.h"

namespace freshet {

// `expr` holds `call` and its arguments.
Expr BindCall(const ast::FunctionCall& call, const ast::Expr& expr, const ExprSite& site);

// For a name that no function has. The hint gives the one that was probably meant.
SqlError UnknownFunction(const ast::QualifiedName& name, std::span<const Type> args);

// Of an ast::TableCall. It is BindExpr, but that the outermost call may return a set, and then
// comes back as the Call that it is.
Expr BindCallInFrom(const ast::Expr& expr, const ExprSite& site);

}  // namespace freshet
