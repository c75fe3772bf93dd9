#include "sql/binder/row_order.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "sql/binder/columns.h"
#include "sql/binder/single_row.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

std::vector<SortKey> ByLastColumn(const Plan& plan) { return {{Width(plan) - 1, SortOrder{}}}; }

std::vector<SortKey> NumberValues(Plan& plan) {
  std::vector<std::vector<Expr>>& rows = std::get<Values>(plan.node).rows;
  if (rows.size() <= 1) return {};
  int64_t number = 0;
  for (std::vector<Expr>& row : rows) row.push_back(MakeBigint(++number));
  plan.types.emplace_back(TypeId::kInt64);
  return ByLastColumn(plan);
}

std::vector<SortKey> NumberElements(Plan& plan) {
  if (!GivesAtMostOneRow(plan.inputs[0])) return {};
  if (!std::exchange(std::get<Unnest>(plan.node).ordinality, true)) {
    plan.types.emplace_back(TypeId::kInt64);
  }
  return ByLastColumn(plan);
}

std::vector<SortKey> OrderOfSeries(const Series& series) {
  const Expr descends = FoldConstants(MakeCall(">", series.start, series.stop));
  if (ConstantValueOf(descends) == nullptr) return {};
  return {{0, SortOrder{.descending = IsBoolConstant(descends, true)}}};
}

std::vector<SortKey> ExposeThroughProject(Plan& plan) {
  Plan& input = plan.inputs[0];
  std::vector<SortKey> keys = ExposeOrder(input);
  std::vector<Expr>& exprs = std::get<Project>(plan.node).exprs;
  for (SortKey& key : keys) {
    const Expr column = ColumnOf(input, key.column);
    key.column = static_cast<uint32_t>(std::ranges::find(exprs, column) - exprs.begin());
    if (key.column < exprs.size()) continue;
    exprs.push_back(column);
    plan.types.push_back(column.type);
  }
  return keys;
}

}  // namespace

std::vector<SortKey> ExposeOrder(Plan& plan) {
  if (const auto* sort = std::get_if<Sort>(&plan.node)) return sort->keys;
  if (const auto* series = std::get_if<Series>(&plan.node)) return OrderOfSeries(*series);
  if (Is<Values>(plan)) return NumberValues(plan);
  if (Is<Unnest>(plan)) return NumberElements(plan);
  if (Is<Project>(plan)) return ExposeThroughProject(plan);
  const auto* top = std::get_if<TopN>(&plan.node);
  if (top != nullptr && top->partition.empty()) return top->order;
  if (!Is<Filter>(plan) && !Is<Limit>(plan) && !Is<Let>(plan)) return {};
  std::vector<SortKey> keys = ExposeOrder(plan.inputs.back());
  plan.types = plan.inputs.back().types;
  return keys;
}

void CollectInInputOrder(Plan& groups) {
  if (Is<Project>(groups)) return CollectInInputOrder(groups.inputs[0]);
  auto* aggregate = std::get_if<Aggregate>(&groups.node);
  if (aggregate == nullptr) return;
  std::optional<std::vector<SortKey>> order;
  for (AggregateCall& call : aggregate->calls) {
    if (call.kind != AggregateKind::kCollect || !call.order.empty()) continue;
    if (!order) order = ExposeOrder(groups.inputs[0]);
    call.order = *order;
  }
}

Plan LimitAsTopN(Plan limit) {
  auto& [count, offset, locking] = std::get<Limit>(limit.node);
  if (!locking.empty()) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "a locking clause is not supported in a correlated subquery");
  }
  TopN top{.order = ExposeOrder(limit.inputs[0]),
           .count = std::move(count),
           .offset = std::move(offset)};
  return KeepFirstColumns(MakeTopN(std::move(limit.inputs[0]), std::move(top)), Width(limit));
}

}  // namespace freshet
