#include "sql/binder/bind_select.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "sql/binder/bind_expr.h"
#include "sql/binder/bind_from.h"
#include "sql/binder/column_name.h"
#include "sql/binder/grouping.h"
#include "sql/binder/ordering.h"
#include "sql/expr/analyze.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

void BindSelectList(std::span<const ast::SelectItem> items, Projection& projection,
                    const ExprSite& site) {
  for (const ast::SelectItem& item : items) {
    if (const auto* star = std::get_if<ast::Star>(&item.expr.node)) {
      for (const ScopeColumn& column : site.scope.Expand(*star, item.expr.position)) {
        projection.outputs.push_back(
            {site.context.expansion.Copy(column.value), item.expr.position});
        projection.names.push_back(column.name);
      }
    } else {
      projection.outputs.push_back(BindExpr(item.expr, site));
      projection.names.push_back(item.alias ? *item.alias : DefaultColumnName(item.expr));
    }
    CheckOutputCount(projection.outputs.size());
  }
}

// Unlike in ORDER BY, a name means an input column rather than an output, if it could be either.
Expr BindGroupKey(const ast::Expr& item, Projection& projection, const ExprSite& site) {
  Parameters& parameters = site.context.parameters;
  const auto* name = std::get_if<ast::ColumnName>(&item.node);
  const bool names_input = name != nullptr && site.scope.HasColumn(name->name);
  const std::optional<size_t> index =
      names_input ? std::nullopt : FindOutput(item, projection, "GROUP BY");
  if (!index) return CoerceUnknownToText(BindExpr(item, site), parameters);

  Located& output = projection.outputs[*index];
  const std::vector<uint32_t> columns = ColumnsRead(output.expr);
  if (!columns.empty() && columns.back() >= site.scope.width()) {
    throw SqlError(SqlState::kGroupingError, "aggregate functions are not allowed in GROUP BY")
        .At(output.position);
  }
  output.expr = CoerceUnknownToText({std::move(output.expr), output.position}, parameters);
  return site.context.expansion.Copy(output.expr);
}

std::vector<Expr> BindGroupKeys(const ast::Select& select, Projection& projection,
                                const ExprSite& site) {
  std::vector<Expr> keys;
  if (!select.group_by) return keys;
  for (const ast::Expr& item : *select.group_by) {
    Expr key = BindGroupKey(item, projection, site);
    if (std::ranges::find(keys, key) == keys.end()) keys.push_back(std::move(key));
    CheckOutputCount(keys.size());
  }
  return keys;
}

void Group(const ast::Select& select, std::optional<Located> having, const SelectCalls& calls,
           Projection& projection, const ExprSite& site) {
  if (calls.series) {
    throw NotSupported("generate_series outside FROM in a grouped query", calls.series_position);
  }
  Grouping grouping(BindGroupKeys(select, projection, site), site.scope, calls);
  for (Located& output : projection.outputs) grouping.Rewrite(output);
  if (having) grouping.Rewrite(*having);
  projection.input =
      std::move(grouping).Finish(std::move(projection.input), site.context.expansion);
  if (having) projection.input = MakeFilter(std::move(projection.input), std::move(having->expr));
}

Projection RemoveDuplicates(Projection projection, size_t position, Parameters& parameters) {
  if (projection.outputs.size() > projection.names.size()) {
    throw SqlError(SqlState::kInvalidColumnReference,
                   "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
        .At(projection.outputs[projection.names.size()].position);
  }
  if (projection.outputs.empty()) throw NotSupported("DISTINCT without columns", position);
  BoundQuery closed = Close(std::move(projection), parameters);
  return ProjectAll(MakeDistinct(std::move(closed.plan)), std::move(closed.column_names), position);
}

}  // namespace

Projection BindSelect(const ast::Select& select, const ast::Query& query, BindContext& context) {
  // The clauses are bound in PostgreSQL's order, which decides the types of parameters.
  BoundFrom from = BindFrom(select.from, context);
  SelectCalls calls;
  const ExprSite site{context, from.scope, "SELECT", &calls};
  Projection projection;
  BindSelectList(select.items, projection, site);
  BindWhere(select.where, from, context);
  projection.input = std::move(from.plan);
  std::optional<Located> having;
  if (select.having) {
    having = {BindCondition(*select.having, "HAVING", site), ast::StartOf(*select.having)};
  }
  std::vector<SortKey> sort_keys = BindSortKeys(query.order_by, projection, site);

  if (select.group_by || having || !calls.aggregates.empty()) {
    Group(select, std::move(having), calls, projection, {context, from.scope, "GROUP BY"});
  } else if (calls.series) {
    projection.input = select.from.empty() && !select.where
                           ? std::move(*calls.series)
                           : MakeJoin(std::move(projection.input), std::move(*calls.series));
  }
  if (select.distinct) {
    projection = RemoveDuplicates(std::move(projection), query.position, context.parameters);
  }
  return SortAndLimit(std::move(projection), std::move(sort_keys), query, from.scope, context);
}

}  // namespace freshet
