// Types the expressions that test or choose: CASE, BETWEEN, IN, IS and COALESCE's kin. Each takes
// its node and the expression that holds the node's arguments.
#pragma once

#include "sql/binder/bind_expr.h"

namespace freshet {

Expr BindLogical(ast::Logical logical, const ast::Expr& expr, const ExprSite& site);
Expr BindCase(const ast::Case& shape, const ast::Expr& expr, const ExprSite& site);
Expr BindBetween(const ast::Between& between, const ast::Expr& expr, const ExprSite& site);
Expr BindInList(const ast::InList& list, const ast::Expr& expr, const ExprSite& site);
Expr BindIsTest(const ast::IsTest& test, const ast::Expr& expr, const ExprSite& site);
Expr BindConditional(ast::Conditional kind, const ast::Expr& expr, const ExprSite& site);

}  // namespace freshet
