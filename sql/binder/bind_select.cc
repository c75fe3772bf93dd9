#include "sql/binder/bind_select.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "sql/binder/bind_column.h"
#include "sql/binder/bind_expr.h"
#include "sql/binder/bind_from.h"
#include "sql/binder/bind_locking.h"
#include "sql/binder/bind_row.h"
#include "sql/binder/column_name.h"
#include "sql/binder/grouping.h"
#include "sql/binder/lifted.h"
#include "sql/binder/ordering.h"
#include "sql/binder/plan_subqueries.h"
#include "sql/binder/row_order.h"
#include "sql/binder/set_functions.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

std::vector<ScopeColumn> BindSelectItem(const ast::SelectItem& item, const ExprSite& site) {
  if (const auto* star = std::get_if<ast::Star>(&item.expr.node)) {
    return ExpandStar(*star, item.expr.position, site);
  }
  if (std::holds_alternative<ast::AllFields>(item.expr.node)) return BindAllFields(item.expr, site);
  std::vector<ScopeColumn> columns;
  Expr value = BindExpr(item.expr, site).expr;
  std::string name = item.alias ? *item.alias : DefaultColumnName(item.expr, value, site.context);
  columns.push_back({std::move(name), std::move(value), OriginOf(item.expr, site.scope)});
  return columns;
}

Projection BindSelectList(std::span<const ast::SelectItem> items, const ExprSite& site) {
  Projection projection;
  for (const ast::SelectItem& item : items) {
    for (ScopeColumn& column : BindSelectItem(item, site)) {
      projection.outputs.push_back({std::move(column.value), ast::StartOf(item.expr)});
      projection.names.push_back(std::move(column.name));
      projection.origins.push_back(column.origin);
    }
    CheckOutputCount(projection.outputs.size());
  }
  return projection;
}

std::optional<Located> BindHaving(const ast::Select& select, const ExprSite& site) {
  if (!select.having) return std::nullopt;
  Located having{BindCondition(*select.having, "HAVING", site), ast::StartOf(*select.having)};
  site.calls->windows.RefuseIn(having.expr, "HAVING");
  RefuseSetCalls(having, "HAVING");
  return having;
}

// Unlike in ORDER BY, a name means an input column rather than an output, if it could be either.
Expr BindGroupKey(const ast::Expr& item, Projection& projection, const ExprSite& site) {
  const auto* name = std::get_if<ast::ColumnName>(&item.node);
  const bool names_input = name != nullptr && site.scope.HasColumn(name->name);
  const std::optional<size_t> index =
      names_input ? std::nullopt : FindOutput(item, projection, "GROUP BY");
  Located key = index ? projection.outputs[*index] : BindExpr(item, site);
  if (FindLifted(key.expr, LiftedKind::kAggregate) != nullptr) {
    throw SqlError(SqlState::kGroupingError, "aggregate functions are not allowed in GROUP BY")
        .At(key.position);
  }
  site.calls->windows.RefuseIn(key.expr, "GROUP BY");
  Expr typed = CoerceUnknownToText(std::move(key), site.context.parameters);
  RequireEquality(typed.type, ast::StartOf(item));
  if (index) projection.outputs[*index].expr = site.context.expansion.Copy(typed);
  return typed;
}

// Leaves no set-returning call and no subquery in `exprs`.
void PlanRowCalls(Plan& rows, std::span<Expr* const> exprs, BindContext& context) {
  rows = AttachSubqueries(PlanSetCalls(std::move(rows), exprs, context), exprs, context);
}

void RefuseRecursiveAggregates(const ast::Select& select, size_t position, const ExprSite& site) {
  const auto is_recursive = [&](const ast::FromItem& item) {
    return ReadsLastRound(item, site.context);
  };
  if (site.calls->aggregates.empty() || std::ranges::none_of(select.from, is_recursive)) return;
  throw SqlError(SqlState::kInvalidRecursion,
                 "aggregate functions are not allowed in a recursive query's recursive term")
      .At(position);
}

void Group(const ast::Select& select, std::optional<Located> having, Projection& projection,
           const ExprSite& site) {
  BindContext& context = site.context;
  GroupBy group_by = BindGroupBy(
      select, [&](const ast::Expr& key) { return BindGroupKey(key, projection, site); });
  Grouping grouping(std::move(group_by), site.scope, *site.calls);
  for (Located& output : projection.outputs) grouping.Rewrite(output);
  if (having) grouping.Rewrite(*having);

  Plan& rows = projection.input;
  PlanRowCalls(rows, grouping.InputExpressions(), context);
  rows = std::move(grouping).Finish(std::move(rows), context.expansion);
  CollectInInputOrder(rows);
  if (having) rows = PlanFilter(std::move(rows), std::move(having->expr), context);
}

void FindWindowOperands(Expr& expr, std::vector<Expr*>& operands) {
  for (Expr& arg : expr.args) {
    if (LiftedNumber(expr, LiftedKind::kWindow)) {
      operands.push_back(&arg);
    } else {
      FindWindowOperands(arg, operands);
    }
  }
}

// Leaves no lifted call in the outputs, whose aggregates are gone already.
void PlanOutputCalls(Projection& projection, const WindowCalls& windows, BindContext& context) {
  const std::vector<Expr*> outputs = OutputExpressions(projection);
  if (!windows.empty()) {
    std::vector<Expr*> operands;
    for (Expr* output : outputs) FindWindowOperands(*output, operands);
    PlanRowCalls(projection.input, operands, context);
    projection.input = windows.AddTo(std::move(projection.input), outputs);
  }
  PlanRowCalls(projection.input, outputs, context);
}

Projection RemoveDuplicates(Projection projection, size_t position, Parameters& parameters) {
  if (projection.outputs.size() > projection.names.size()) {
    throw SqlError(SqlState::kInvalidColumnReference,
                   "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
        .At(projection.outputs[projection.names.size()].position);
  }
  if (projection.outputs.empty()) throw NotSupported("DISTINCT without columns", position);
  for (const Located& output : projection.outputs) RequireEquality(output.type(), output.position);
  BoundQuery closed = Close(std::move(projection), parameters);
  Projection distinct =
      ProjectAll(MakeDistinct(std::move(closed.plan)), std::move(closed.column_names), position);
  distinct.origins = std::move(closed.origins);
  return distinct;
}

}  // namespace

Projection BindSelect(const ast::Select& select, const ast::Query& query, BindContext& context) {
  // The clauses are bound in PostgreSQL's order, which decides the types of parameters.
  BoundFrom from = BindFrom(select.from, context);
  SelectCalls calls;
  const ExprSite site{context, from.scope, "SELECT", &calls};
  calls.windows.Declare(select, site);
  Projection projection = BindSelectList(select.items, site);
  BindWhere(select.where, from, context);
  projection.input = std::move(from.plan);
  std::optional<Located> having = BindHaving(select, site);
  std::vector<SortKey> sort_keys = BindSortKeys(query.order_by, projection, site);
  const std::vector<uint32_t> distinct_on =
      BindDistinctOn(select.distinct_on, sort_keys, projection, site);
  std::vector<RowLocking> locking = BindLocking(query, from.scope, calls, projection, context);

  RefuseRecursiveAggregates(select, query.position, site);
  if (!select.group_by.empty() || having || !calls.aggregates.empty()) {
    Group(select, std::move(having), projection, site);
  }
  PlanOutputCalls(projection, calls.windows, context);
  if (select.distinct) {
    projection = RemoveDuplicates(std::move(projection), query.position, context.parameters);
  }
  if (!distinct_on.empty()) KeepFirstRows(distinct_on, sort_keys, projection);
  return SortAndLimit(std::move(projection), std::move(sort_keys), query, from.scope, context,
                      std::move(locking));
}

}  // namespace freshet
