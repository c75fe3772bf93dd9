// Finds the column that a name means, in its own query or in one around it.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sql/binder/bind_expr.h"

namespace freshet {

// A column of an enclosing query comes back as an OuterColumn. Notes the use in `site.calls`.
Expr BindColumnName(const ast::ColumnName& name, size_t position, const ExprSite& site);

// Of an output that has been bound without an error.
ColumnOrigin OriginOf(const ast::Expr& expr, const Scope& scope);

// The columns of `*` or `relation.*`.
std::vector<ScopeColumn> ExpandStar(const ast::Star& star, size_t position, const ExprSite& site);

// `relation.*` as one value. A relation's name that means no column means this too.
Expr BindWholeRow(const ast::Star& star, size_t position, const ExprSite& site);

// Whether it reads a column or an aggregate of the query in which it stands.
bool ReadsOwnColumns(const Expr& expr);

// An aggregate whose arguments read only columns of enclosing queries belongs to one of those.
bool ReadsOnlyOuterColumns(std::span<const Expr> exprs);

// Binds `expr` as if it stood in place of the innermost subquery, and gives it as an OuterColumn.
Expr BindInOuterQuery(const ast::Expr& expr, BindContext& context);

// While it lives, what is bound stands inside `site`, and may read the columns of that.
class InnerQuery {
 public:
  explicit InnerQuery(const ExprSite& site, bool is_visible = true);
  InnerQuery(const InnerQuery&) = delete;
  InnerQuery& operator=(const InnerQuery&) = delete;
  ~InnerQuery();

  // The values that `plan` reads from outside. It renumbers the plan's OuterColumns to match.
  std::vector<Expr> Arguments(Plan& plan) const;

 private:
  BindContext& context_;
};

}  // namespace freshet
