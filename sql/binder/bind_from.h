// Plans a FROM clause. A join has only a condition, in which the optimizer finds the keys.
#pragma once

#include <span>

#include "sql/ast/query.h"
#include "sql/binder/context.h"
#include "sql/binder/scope.h"

namespace freshet {

struct BoundFrom {
  Plan plan;
  Scope scope;
};

// No items give one row of no columns.
BoundFrom BindFrom(std::span<const ast::FromItem> items, BindContext& context);

// Filters `from` by the condition, if there is one.
void BindWhere(const std::optional<ast::Expr>& where, BoundFrom& from, BindContext& context);

// Whether a recursive query reads itself by this item, other than in a subquery.
bool ReadsLastRound(const ast::FromItem& item, const BindContext& context);

}  // namespace freshet
