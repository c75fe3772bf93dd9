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
#include "sql/binder/columns.h"
#include "sql/binder/group_window.h"
#include "sql/binder/grouping.h"
#include "sql/binder/lifted.h"
#include "sql/binder/ordering.h"
#include "sql/binder/plan_subqueries.h"
#include "sql/binder/query_rules.h"
#include "sql/binder/row_order.h"
#include "sql/binder/set_functions.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"
#include "sql/types/text_scanner.h"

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

bool SpellsItsName(const ast::SelectItem& item) {
  const ast::Expr::Node& node = item.expr.node;
  return item.alias || std::holds_alternative<ast::ColumnName>(node) ||
         std::holds_alternative<ast::Star>(node) || std::holds_alternative<ast::AllFields>(node);
}

Projection BindSelectList(std::span<const ast::SelectItem> items, const ExprSite& site) {
  const bool numbers_outputs = RulesOf(site.context).numbers_outputs;
  Projection projection;
  for (const ast::SelectItem& item : items) {
    for (ScopeColumn& column : BindSelectItem(item, site)) {
      if (numbers_outputs && !SpellsItsName(item))
        column.name = NumberedColumnName(projection.names.size());
      projection.outputs.push_back({std::move(column.value), ast::StartOf(item.expr)});
      projection.names.push_back(std::move(column.name));
      projection.origins.push_back(column.origin);
    }
    CheckOutputCount(projection.outputs.size());
  }
  if (numbers_outputs) NumberRepeatedNames(projection.names);
  return projection;
}

std::optional<Located> BindHaving(const ast::Select& select, const ExprSite& site) {
  if (!select.having) return std::nullopt;
  Located having{BindCondition(*select.having, "HAVING", site), ast::StartOf(*select.having)};
  site.calls->windows.RefuseIn(having.expr, "HAVING");
  RefuseSetCalls(having, "HAVING");
  return having;
}

// It sees the outputs by name too, where no input column has that name.
Located BindQualify(const ast::Expr& condition, const Projection& projection,
                    const ExprSite& site) {
  std::vector<ScopeColumn> outputs;
  for (size_t i = 0; i < projection.names.size(); ++i) {
    if (site.scope.HasColumn(projection.names[i])) continue;
    outputs.push_back(
        {projection.names[i], site.context.expansion.Copy(projection.outputs[i].expr)});
  }
  Scope scope = site.scope;
  scope.Merge(std::move(outputs), std::nullopt);
  Located bound{BindCondition(condition, "QUALIFY", {site.context, scope, "QUALIFY", site.calls}),
                ast::StartOf(condition)};
  RefuseSetCalls(bound, "QUALIFY");
  return bound;
}

// A subquery in an expression keeps its row, so that it counts 0.
bool HidesEmptyTotal(const ast::Select& select, const BindContext& context) {
  const auto always_has_keys = [](const ast::GroupItem& item) { return !item.keys.empty(); };
  return RulesOf(context).total_needs_input && !context.answers_once &&
         std::ranges::none_of(select.group_by, always_has_keys) &&
         std::ranges::none_of(context.outer_queries, &OuterQuery::is_visible);
}

// Adds count(*) > 0 to HAVING.
Located RequireInput(std::optional<Located> having, size_t position, const ExprSite& site) {
  const ast::Expr count{.node = ast::FunctionCall{{"pg_catalog", "count", position}, /*star=*/true},
                        .position = position};
  Expr has_input = MakeCall(">", BindExpr(count, site).expr, MakeBigint(0));
  if (!having) return {std::move(has_input), position};
  return {MakeAnd({std::move(has_input), std::move(having->expr)}), having->position};
}

// Whether it is a constant that cannot be the number of an output to group by.
bool IsConstantKey(const ast::Expr& item, const Projection& projection) {
  const auto* literal = std::get_if<ast::Literal>(&item.node);
  if (literal == nullptr) return false;
  if (literal->kind != ast::Literal::Kind::kInteger) return true;
  const int64_t number = DigitsValue(literal->text).value_or(0);
  return number < 1 || number > std::ssize(projection.names) ||
         FindLifted(projection.outputs[number - 1].expr, LiftedKind::kAggregate) != nullptr;
}

// Unlike in ORDER BY, a name means an input column rather than an output, if it could be either.
Expr BindGroupKey(const ast::Expr& item, Projection& projection, const ExprSite& site) {
  const auto* name = std::get_if<ast::ColumnName>(&item.node);
  const bool names_input = name != nullptr && site.scope.HasColumn(name->name);
  const bool is_constant =
      RulesOf(site.context).groups_by_constants && IsConstantKey(item, projection);
  const std::optional<size_t> index =
      names_input || is_constant ? std::nullopt : FindOutput(item, projection, "GROUP BY");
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
  if (const GroupWindow* window = site.calls->group_window)
    window->AddBounds(projection.input, group_by);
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
  const std::unique_ptr<GroupWindow> window = GroupWindow::Find(select, from.scope, context);
  SelectCalls calls{.group_window = window.get()};
  const ExprSite site{context, window != nullptr ? window->scope() : from.scope, "SELECT", &calls};
  calls.windows.Declare(select, site);
  Projection projection = BindSelectList(select.items, site);
  BindWhere(select.where, from, context);
  projection.input = std::move(from.plan);
  std::optional<Located> having = BindHaving(select, site);
  std::vector<SortKey> sort_keys = BindSortKeys(query.order_by, projection, site);
  const std::vector<uint32_t> distinct_on =
      BindDistinctOn(select.distinct_on, sort_keys, projection, site);
  std::vector<RowLocking> locking = BindLocking(query, from.scope, calls, projection, context);

  if (select.qualify) projection.outputs.push_back(BindQualify(*select.qualify, projection, site));

  RefuseRecursiveAggregates(select, query.position, site);
  if (!select.group_by.empty() || having || !calls.aggregates.empty()) {
    if (HidesEmptyTotal(select, context))
      having = RequireInput(std::move(having), query.position, site);
    Group(select, std::move(having), projection, site);
  }
  PlanOutputCalls(projection, calls.windows, context);
  if (select.qualify) {
    projection.input = MakeFilter(std::move(projection.input), projection.outputs.back().expr);
    projection.outputs.pop_back();
  }
  if (select.distinct) {
    projection = RemoveDuplicates(std::move(projection), query.position, context.parameters);
  }
  if (!distinct_on.empty()) KeepFirstRows(distinct_on, sort_keys, projection);
  return SortAndLimit(std::move(projection), std::move(sort_keys), query, from.scope, context,
                      std::move(locking));
}

}  // namespace freshet
