// Types a scalar expression.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "sql/ast/expr.h"
#include "sql/binder/coercion.h"
#include "sql/binder/context.h"
#include "sql/binder/scope.h"
#include "sql/binder/select_calls.h"

namespace freshet {

// Where an expression stands, which decides what it may name and call.
struct ExprSite {
  BindContext& context;
  const Scope& scope;
  std::string_view clause;       // For messages: "WHERE".
  SelectCalls* calls = nullptr;  // Null where only scalar functions are allowed.
  bool in_aggregate = false;

  // "CASE" or "COALESCE" inside one of those, where a function may not return a set.
  std::string_view conditional;
};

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

// These follow the statement's dialect. `construct` and `what` are for errors, as in coercion.h.
Expr ApplyOperator(std::string_view symbol, std::vector<Located> args, size_t position,
                   BindContext& context);
Expr ApplyOperator(std::string_view symbol, Located left, Located right, size_t position,
                   BindContext& context);
std::vector<Expr> CoerceToCommonType(std::vector<Located> values, std::string_view construct,
                                     BindContext& context);
Expr CoerceToColumn(Located value, const ColumnDefinition& column, std::string_view what,
                    BindContext& context);

// For an operand that is written once and compared several times. An untyped parameter has the
// type that an earlier comparison gave it.
Located Reuse(const Located& operand, BindContext& context);

// The first node of `expr` that names a column, or null. It does not look into subqueries.
const ast::Expr* FindColumnName(const ast::Expr& expr);

}  // namespace freshet
