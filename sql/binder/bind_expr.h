// Types a scalar expression.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "sql/ast/expr.h"
#include "sql/binder/coercion.h"
#include "sql/binder/context.h"
#include "sql/binder/scope.h"
#include "sql/binder/select_calls.h"

namespace freshet {

class Subqueries;

// What is known of a row on which an expression runs at all: an earlier part of an enclosing CASE,
// AND, OR or COALESCE had a value that let evaluation go on.
struct Guard {
  enum class Test : uint8_t { kTrue, kNotTrue, kNotFalse, kNull };
  Test test;
  const Expr* value;
  const Guard* earlier;
};

// Where an expression stands, which decides what it may name and call.
struct ExprSite {
  BindContext& context;
  const Scope& scope;
  std::string_view clause;       // For messages: "WHERE".
  SelectCalls* calls = nullptr;  // Null where only scalar functions are allowed.
  bool in_aggregate = false;
  Subqueries* subqueries = nullptr;  // Null where none is allowed.

  // The latest of a chain that lives only while the expression is bound. A site for the arguments
  // of an aggregate or a window function, which run on every row, has none.
  const Guard* guard = nullptr;

  // "CASE" or "COALESCE" inside one of those, where a function may not return a set.
  std::string_view conditional;
};

// The site's guards as conditions, in the order of evaluation. The expression runs where all are
// true, and each may itself be run only where those before it are.
std::vector<Expr> GuardConditions(const ExprSite& site);

// A quoted literal, NULL or untyped parameter comes back unknown, for the caller to coerce.
Located BindExpr(const ast::Expr& expr, const ExprSite& site);
std::vector<Located> BindExprs(std::span<const ast::Expr> exprs, const ExprSite& site);

// `construct` is for the error if it is not boolean: "WHERE".
Expr BindCondition(const ast::Expr& expr, std::string_view construct, const ExprSite& site);

// Of any operator in the registry, on one operand or two.
Expr ApplyOperator(std::string_view symbol, std::vector<Located> args, size_t position,
                   Parameters& parameters);
Expr ApplyOperator(std::string_view symbol, Located left, Located right, size_t position,
                   Parameters& parameters);

// For an operand that is written once and compared several times. An untyped parameter has the
// type that an earlier comparison gave it.
Located Reuse(const Located& operand, BindContext& context);

// The first node of `expr` that names a column, or null. It does not look into subqueries.
const ast::Expr* FindColumnName(const ast::Expr& expr);

}  // namespace freshet
