#include "sql/binder/grouping.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "sql/expr/build.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

// Adds `expr` unless it is there from `begin` on, and gives its index.
uint32_t Intern(std::vector<Expr>& exprs, const Expr& expr, uint32_t begin = 0) {
  const auto index = std::find(exprs.begin() + begin, exprs.end(), expr) - exprs.begin();
  if (index == std::ssize(exprs)) exprs.push_back(expr);
  return static_cast<uint32_t>(index);
}

std::vector<uint32_t> FirstColumns(size_t count) {
  std::vector<uint32_t> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

Plan PlanPlainAggregates(Plan input, std::vector<Expr> keys,
                         std::span<const LiftedAggregate> aggregates) {
  std::vector<uint32_t> key_columns = FirstColumns(keys.size());
  std::vector<Expr> columns = std::move(keys);
  std::vector<AggregateCall> calls;
  for (const LiftedAggregate& aggregate : aggregates) {
    const uint32_t argument = aggregate.argument ? Intern(columns, *aggregate.argument) : 0;
    calls.push_back({aggregate.kind, argument});
  }
  return MakeAggregate(MakeProject(std::move(input), std::move(columns)), std::move(key_columns),
                       std::move(calls));
}

// The keys, then `exprs[first_live, end_live)` in their places, and NULL for the other arguments.
Plan PlanBranch(Plan input, std::span<const Expr> exprs, size_t key_count, size_t first_live,
                size_t end_live, bool distinct) {
  std::vector<Expr> live;
  std::vector<Expr> padded;
  for (size_t i = 0; i < exprs.size(); ++i) {
    if (i < key_count || (i >= first_live && i < end_live)) {
      padded.push_back(MakeColumn(static_cast<uint32_t>(live.size()), exprs[i].type));
      live.push_back(exprs[i]);
    } else {
      padded.push_back(MakeNull(exprs[i].type));
    }
  }
  Plan plan = MakeProject(std::move(input), std::move(live));
  if (distinct) plan = MakeDistinct(std::move(plan));
  return MakeProject(std::move(plan), std::move(padded));
}

// Aggregates a union: one branch for the plain aggregates, and one without duplicates for each
// DISTINCT argument. A branch is NULL in the others' arguments, which aggregates skip.
Plan PlanDistinctAggregates(const Plan& input, std::vector<Expr> keys,
                            std::span<const LiftedAggregate> aggregates,
                            ExpansionBudget& expansion) {
  const auto key_count = static_cast<uint32_t>(keys.size());
  std::vector<Expr> columns = std::move(keys);
  std::vector<AggregateCall> calls(aggregates.size());
  const auto add_calls = [&](bool distinct) {
    const auto begin = static_cast<uint32_t>(columns.size());
    for (size_t i = 0; i < aggregates.size(); ++i) {
      const LiftedAggregate& aggregate = aggregates[i];
      if (aggregate.distinct != distinct) continue;
      const AggregateKind kind = aggregate.argument ? aggregate.kind : AggregateKind::kCount;
      calls[i] = {kind, Intern(columns, aggregate.argument.value_or(MakeBool(true)), begin)};
    }
  };
  add_calls(/*distinct=*/false);
  const size_t plain_end = columns.size();
  add_calls(/*distinct=*/true);

  std::vector<Plan> branches;
  const auto add_branch = [&](size_t begin, size_t end, bool distinct) {
    const Plan branch = PlanBranch(input, columns, key_count, begin, end, distinct);
    branches.push_back(expansion.Copy(branch));
  };
  if (plain_end > key_count) add_branch(key_count, plain_end, /*distinct=*/false);
  for (size_t i = plain_end; i < columns.size(); ++i) add_branch(i, i + 1, /*distinct=*/true);

  Plan rows =
      branches.size() == 1 ? std::move(branches.front()) : MakeUnionAll(std::move(branches));
  if (std::holds_alternative<UnionAll>(rows.node) && IsVolatile(rows)) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "a DISTINCT aggregate beside other aggregates is not supported in a query "
                   "with a volatile function");
  }
  return MakeAggregate(std::move(rows), FirstColumns(key_count), std::move(calls));
}

}  // namespace

Grouping::Grouping(std::vector<Expr> keys, const Scope& scope, const SelectCalls& calls)
    : keys_(std::move(keys)), scope_(scope), calls_(calls) {}

void Grouping::Rewrite(Located& value) { Rewrite(value.expr, value.position); }

void Grouping::Rewrite(Expr& expr, size_t position) {
  if (std::holds_alternative<Constant>(expr.node)) return;
  auto* column = std::get_if<ColumnRef>(&expr.node);
  if (column != nullptr && column->index >= scope_.width()) {
    column->index -= scope_.width();
    return;
  }
  if (std::ranges::find(keys_, expr) == keys_.end()) {
    if (column == nullptr) {
      for (Expr& arg : expr.args) Rewrite(arg, position);
      return;
    }
    if (!IsDetermined(column->index)) throw Ungrouped(column->index, position);
  }
  const auto first_key = static_cast<uint32_t>(calls_.aggregates.size());
  expr = MakeColumn(first_key + Intern(keys_, expr), expr.type);
}

bool Grouping::IsDetermined(uint32_t column) const {
  const auto is_grouped = [this](uint32_t key_column) {
    return std::ranges::any_of(keys_, [key_column](const Expr& key) {
      const auto* grouped = std::get_if<ColumnRef>(&key.node);
      return grouped != nullptr && grouped->index == key_column;
    });
  };
  const std::span<const uint32_t> primary_key = scope_.KeyThatDetermines(column);
  return !primary_key.empty() && std::ranges::all_of(primary_key, is_grouped);
}

SqlError Grouping::Ungrouped(uint32_t column, size_t position) const {
  // A column that * stands for has no use of its own to point at.
  const auto use = std::ranges::find_if(calls_.column_uses, [&](const ColumnUse& candidate) {
    return candidate.column == column && candidate.position >= position;
  });
  return SqlError(SqlState::kGroupingError,
                  fmt::format("column \"{}\" must appear in the GROUP BY clause or be used in an "
                              "aggregate function",
                              scope_.Describe(column)))
      .At(use == calls_.column_uses.end() ? position : use->position);
}

Plan Grouping::Finish(Plan input, ExpansionBudget& expansion) && {
  const std::vector<LiftedAggregate>& aggregates = calls_.aggregates;
  const auto key_count = std::ssize(keys_);
  Plan plan = std::ranges::any_of(aggregates, &LiftedAggregate::distinct)
                  ? PlanDistinctAggregates(input, std::move(keys_), aggregates, expansion)
                  : PlanPlainAggregates(std::move(input), std::move(keys_), aggregates);
  std::vector<uint32_t> aggregates_first = FirstColumns(plan.types.size());
  std::ranges::rotate(aggregates_first, aggregates_first.begin() + key_count);
  return MakeSelection(std::move(plan), aggregates_first);
}

}  // namespace freshet
