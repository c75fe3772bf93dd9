// ksqlDB's literals and operators, on operands that are already bound. Each throws if their types
// do not suit it.
#pragma once

#include <string_view>
#include <vector>

#include "sql/ast/expr.h"
#include "sql/expr/expr.h"

namespace freshet::ksql {

Expr BindLiteral(const ast::Literal& literal);

// Fails where `value` is NULL, as Java does when it unboxes one.
Expr RequirePresent(Expr value);

// Takes out each RequirePresent whose NULL would reach the result all the same.
Expr WithoutPresenceChecks(Expr expr);

// One operand or two. For NULL numbers it gives NULL, which whatever uses it must RequirePresent.
Expr BindArithmetic(std::string_view symbol, std::vector<Expr> operands);

// These are false for NULL.
Expr BindComparison(std::string_view symbol, Expr left, Expr right);
Expr BindIn(std::vector<Expr> value_and_items);

// A filter with the same rows, as the optimizer knows it: its comparisons may be NULL.
Expr AsFilter(Expr condition);

Expr BindNotDistinct(Expr left, Expr right);
Expr BindLike(std::vector<Expr> value_pattern_and_escape);

// condition, result, condition, result, ..., otherwise
Expr BindCase(std::vector<Expr> args);

}  // namespace freshet::ksql
