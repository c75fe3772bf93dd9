#include "sql/binder/ordering.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "sql/expr/build.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

size_t FindOrAddOutput(const ast::Expr& item, Projection& projection, const ExprSite& site) {
  if (const std::optional<size_t> named = FindOutput(item, projection, "ORDER BY")) return *named;
  Located value = BindExpr(item, site);
  std::vector<Located>& outputs = projection.outputs;
  const auto index =
      static_cast<size_t>(std::ranges::find(outputs, value.expr, &Located::expr) - outputs.begin());
  if (index == outputs.size()) outputs.push_back(std::move(value));
  CheckOutputCount(outputs.size());
  return index;
}

std::optional<Expr> BindRowCount(const std::optional<ast::Expr>& written, const ExprSite& site) {
  if (!written) return std::nullopt;
  Expr count = CoerceArgument(BindExpr(*written, site), TypeId::kInt64, site.clause,
                              site.context.parameters);
  if (const ast::Expr* column = FindColumnName(*written)) {
    throw SqlError(SqlState::kInvalidColumnReference,
                   fmt::format("argument of {} must not contain variables", site.clause))
        .At(column->position);
  }
  return count;
}

// Computes the outputs in the plan, so that Sort can read them. The unknown ones stay outside it,
// since they are the same in every row.
void ComputeOutputs(Projection& projection, std::vector<SortKey>& keys) {
  std::vector<Expr> computed;
  for (Located& output : projection.outputs) {
    if (output.type() == TypeId::kUnknown) continue;
    Expr column = MakeColumn(static_cast<uint32_t>(computed.size()), output.expr.type);
    computed.push_back(std::exchange(output.expr, std::move(column)));
  }
  for (SortKey& key : keys) {
    key.column = std::get<ColumnRef>(projection.outputs[key.column].expr.node).index;
  }
  projection.input = MakeProject(std::move(projection.input), std::move(computed));
}

}  // namespace

std::vector<SortKey> BindSortKeys(std::span<const ast::OrderItem> items, Projection& projection,
                                  const ExprSite& site) {
  std::vector<SortKey> keys;
  for (const ast::OrderItem& item : items) {
    const auto column = static_cast<uint32_t>(FindOrAddOutput(item.expr, projection, site));
    Located& output = projection.outputs[column];
    output.expr =
        CoerceUnknownToText({std::move(output.expr), output.position}, site.context.parameters);
    if (std::ranges::count(keys, column, &SortKey::column) > 0) continue;
    keys.push_back({column, {item.descending, item.nulls_first.value_or(item.descending)}});
  }
  return keys;
}

Projection SortAndLimit(Projection projection, std::vector<SortKey> keys, const ast::Query& query,
                        const Scope& scope, BindContext& context) {
  std::optional<Expr> offset = BindRowCount(query.offset, {context, scope, "OFFSET"});
  std::optional<Expr> count = BindRowCount(query.limit, {context, scope, "LIMIT"});
  if (keys.empty() && !count && !offset) return projection;

  ComputeOutputs(projection, keys);
  if (!keys.empty()) projection.input = MakeSort(std::move(projection.input), std::move(keys));
  if (count || offset) {
    projection.input = MakeLimit(std::move(projection.input), std::move(count), std::move(offset));
  }
  projection.outputs.erase(projection.outputs.begin() + std::ssize(projection.names),
                           projection.outputs.end());
  return projection;
}

}  // namespace freshet
