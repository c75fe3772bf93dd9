// Types array constructors, subscripts, and comparisons with the elements of an array.
#pragma once

#include "sql/binder/bind_expr.h"

namespace freshet {

Expr BindArray(const ast::Expr& expr, const ExprSite& site);

// ARRAY[...]::type casts each item, so they need no common type, and there may be none.
Expr BindArrayAs(const ast::Expr& expr, Type type, const ExprSite& site);

// Of an array, a map or jsonb. `expr` is the last subscript of a chain.
Expr BindSubscript(const ast::Expr& expr, const ExprSite& site);

Expr BindQuantified(const ast::Quantified& comparison, const ast::Expr& expr, const ExprSite& site);

}  // namespace freshet
