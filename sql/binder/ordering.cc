#include "sql/binder/ordering.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "sql/binder/bind_column.h"
#include "sql/binder/columns.h"
#include "sql/binder/correlation.h"
#include "sql/binder/plan_subqueries.h"
#include "sql/binder/row_order.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

// The output is typed, so that it can be compared.
uint32_t FindOrAddOutput(const ast::Expr& item, std::string_view clause, Projection& projection,
                         const ExprSite& site) {
  std::vector<Located>& outputs = projection.outputs;
  std::optional<size_t> index = FindOutput(item, projection, clause);
  if (!index) {
    Located value = BindExpr(item, site);
    index = std::ranges::find(outputs, value.expr, &Located::expr) - outputs.begin();
    if (index == outputs.size()) outputs.push_back(std::move(value));
    CheckOutputCount(outputs.size());
  }
  Located& output = outputs[*index];
  output.expr =
      CoerceUnknownToText({std::move(output.expr), output.position}, site.context.parameters);
  return static_cast<uint32_t>(*index);
}

std::optional<Expr> BindRowCount(const std::optional<ast::Expr>& written, const ExprSite& site) {
  if (!written) return std::nullopt;
  Expr count = CoerceArgument(BindExpr(*written, site), TypeId::kInt64, site.clause,
                              site.context.parameters);
  if (ReadsOwnColumns(count)) {
    const ast::Expr* column = FindColumnName(*written);
    throw SqlError(SqlState::kInvalidColumnReference,
                   fmt::format("argument of {} must not contain variables", site.clause))
        .At(column != nullptr ? column->position : written->position);
  }
  return count;
}

// Computes the outputs in the plan, so that Sort can read them. The unknown ones stay outside it,
// since they are the same in every row.
void ComputeOutputs(Projection& projection) {
  std::vector<Expr> computed;
  for (Located& output : projection.outputs) {
    if (output.type() == TypeId::kUnknown) continue;
    Expr column = MakeColumn(static_cast<uint32_t>(computed.size()), output.expr.type);
    computed.push_back(std::exchange(output.expr, std::move(column)));
  }
  projection.input = MakeProject(std::move(projection.input), std::move(computed));
}

uint32_t ComputedColumn(const Projection& projection, uint32_t output) {
  return std::get<ColumnRef>(projection.outputs[output].expr.node).index;
}

bool NeedsRows(const std::optional<Expr>& bound) {
  return bound && (ReadsColumns(*bound) || HasOuterColumns(*bound));
}

// For bounds that come from a subquery or an enclosing query: numbers the rows and filters them.
Plan FilterByRank(Plan rows, TopN top, BindContext& context) {
  const uint32_t width = Width(rows);
  if (top.order.empty()) top.order = ExposeOrder(rows);
  const uint32_t first = Width(rows);
  rows = MakeWindow(std::move(rows),
                    {.order = top.order, .calls = {{WindowFunction::kRowNumber}, {top.ranking}}});
  const Expr number = ColumnOf(rows, first);
  const Expr rank = ColumnOf(rows, first + 1);

  Expr offset = MakeCall("checked_offset", top.offset.value_or(MakeBigint(0)));
  Expr count = MakeCall("checked_limit", top.count.value_or(MakeNull(TypeId::kInt64)));
  rows = AttachSubqueries(std::move(rows), std::vector{&offset, &count}, context);
  offset = MakeForm(Form::kCoalesce, {std::move(offset), MakeBigint(0)});
  Expr is_within = MakeAnd(
      {MakeCall(">", count, MakeBigint(0)), MakeCall("<=", MakeCall("-", rank, offset), count)});
  Expr is_kept = MakeAnd({MakeForm(Form::kCoalesce, {std::move(is_within), MakeBool(true)}),
                          MakeCall(">", number, offset)});
  rows = MakeFilter(std::move(rows), std::move(is_kept));
  if (!top.order.empty()) rows = MakeSort(std::move(rows), std::move(top.order));
  return KeepFirstColumns(std::move(rows), width);
}

Plan PlanOrderAndBounds(Plan rows, TopN top, BindContext& context) {
  if (NeedsRows(top.count) || NeedsRows(top.offset)) {
    return FilterByRank(std::move(rows), std::move(top), context);
  }
  if (top.ranking != WindowFunction::kRowNumber) return MakeTopN(std::move(rows), std::move(top));
  if (!top.order.empty()) rows = MakeSort(std::move(rows), std::move(top.order));
  if (!top.count && !top.offset) return rows;
  return MakeLimit(std::move(rows), std::move(top.count), std::move(top.offset));
}

Plan PlanLockedRows(Plan rows, TopN top, std::vector<RowLocking> locking) {
  if (NeedsRows(top.count) || NeedsRows(top.offset)) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "a locking clause is not supported with a subquery in LIMIT or OFFSET");
  }
  if (!top.order.empty()) rows = MakeSort(std::move(rows), std::move(top.order));
  rows = MakeLimit(std::move(rows), std::move(top.count), std::move(top.offset));
  std::get<Limit>(rows.node).locking = std::move(locking);
  return rows;
}

}  // namespace

std::vector<SortKey> BindSortKeys(std::span<const ast::OrderItem> items, Projection& projection,
                                  const ExprSite& site) {
  std::vector<SortKey> keys;
  for (const ast::OrderItem& item : items) {
    const uint32_t column = FindOrAddOutput(item.expr, "ORDER BY", projection, site);
    RequireOrdering(projection.outputs[column].type(), ast::StartOf(item.expr));
    if (std::ranges::count(keys, column, &SortKey::column) > 0) continue;
    keys.push_back({column, {item.descending, item.nulls_first.value_or(item.descending)}});
  }
  return keys;
}

std::vector<uint32_t> BindDistinctOn(std::span<const ast::Expr> items, std::vector<SortKey>& keys,
                                     Projection& projection, const ExprSite& site) {
  std::vector<uint32_t> distinct;
  for (const ast::Expr& item : items) {
    const uint32_t column = FindOrAddOutput(item, "DISTINCT ON", projection, site);
    RequireEquality(projection.outputs[column].type(), ast::StartOf(item));
    distinct.push_back(column);
    if (std::ranges::count(keys, column, &SortKey::column) == 0) keys.push_back({column, {}});
  }
  const auto first_other = std::ranges::find_if(
      keys, [&](const SortKey& key) { return std::ranges::count(distinct, key.column) == 0; });
  for (size_t i = 0; i < items.size(); ++i) {
    if (std::ranges::find(keys, distinct[i], &SortKey::column) < first_other) continue;
    throw SqlError(SqlState::kInvalidColumnReference,
                   "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
        .At(ast::StartOf(items[i]));
  }
  return distinct;
}

void KeepFirstRows(std::span<const uint32_t> distinct, std::span<const SortKey> keys,
                   Projection& projection) {
  ComputeOutputs(projection);
  TopN top{.count = MakeBigint(1)};
  for (const SortKey& key : keys) {
    const uint32_t column = ComputedColumn(projection, key.column);
    if (std::ranges::find(distinct, key.column) != distinct.end()) {
      top.partition.push_back(column);
    } else {
      top.order.push_back({column, key.order});
    }
  }
  if (top.order.empty()) top.order = ExposeOrder(projection.input);
  projection.input = MakeTopN(std::move(projection.input), std::move(top));
}

Projection SortAndLimit(Projection projection, std::vector<SortKey> keys, const ast::Query& query,
                        const Scope& scope, BindContext& context, std::vector<RowLocking> locking) {
  std::optional<Expr> offset = BindRowCount(query.offset, {context, scope, "OFFSET"});
  std::optional<Expr> count = BindRowCount(query.limit, {context, scope, "LIMIT"});
  if (keys.empty() && !count && !offset && locking.empty()) return projection;

  ComputeOutputs(projection);
  for (SortKey& key : keys) key.column = ComputedColumn(projection, key.column);
  TopN top{.order = std::move(keys), .count = std::move(count), .offset = std::move(offset)};
  if (query.with_ties) top.ranking = WindowFunction::kRank;
  for (RowLocking& table : locking) {
    for (uint32_t& column : table.key) column = ComputedColumn(projection, column);
  }
  Plan& rows = projection.input;
  rows = locking.empty() ? PlanOrderAndBounds(std::move(rows), std::move(top), context)
                         : PlanLockedRows(std::move(rows), std::move(top), std::move(locking));
  projection.outputs.erase(projection.outputs.begin() + std::ssize(projection.names),
                           projection.outputs.end());
  return projection;
}

}  // namespace freshet
