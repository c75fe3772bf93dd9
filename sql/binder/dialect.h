// Where another language's expressions differ from PostgreSQL's. A difference of meaning becomes a
// different function in the plan, so nothing after the binder knows the dialect.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "sql/binder/bind_expr.h"
#include "sql/binder/query_rules.h"

namespace freshet {

struct AggregateFunction;

class Dialect {
 public:
  virtual ~Dialect() = default;

  virtual const QueryRules& query_rules() const = 0;

  // Nothing, before it has bound any argument, if the node means what it does in PostgreSQL.
  virtual std::optional<Expr> BindNode(const ast::Expr& expr, const ExprSite& site) const = 0;

  // On one operand or two. BETWEEN, CASE and comparisons of rows come here too.
  virtual Expr ApplyOperator(std::string_view symbol, std::vector<Located> args, size_t position,
                             BindContext& context) const = 0;

  virtual Type ResolveType(const ast::TypeName& name, const BindContext& context) const = 0;

  // Null if the dialect has no aggregate of that name, whether or not PostgreSQL has.
  virtual const AggregateFunction* FindAggregate(std::string_view name) const = 0;

  // The type, with its modifier, of a result that may be either. It is unknown if both are.
  // `construct` is for the error if there is none: "UNION".
  virtual Type CommonType(Type first, Type second, std::string_view construct,
                          size_t position) const = 0;

  // Converts a value to a type that CommonType gave for it.
  virtual Expr Widen(Located value, Type to, BindContext& context) const = 0;

  // Converts a value that is written to a column, or throws.
  virtual Expr Assign(Located value, const ColumnDefinition& column,
                      BindContext& context) const = 0;
};

}  // namespace freshet
