#include "sql/binder/grouping.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "sql/binder/lifted.h"
#include "sql/binder/plan_aggregates.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

bool Holds(const GroupingSet& set, uint32_t key) { return std::ranges::binary_search(set, key); }

std::vector<uint32_t> PlacesAmong(std::span<const Expr> keys, std::span<const Expr> arguments) {
  std::vector<uint32_t> places;
  for (const Expr& argument : arguments) {
    const auto key = std::ranges::find(keys, argument);
    if (key == keys.end()) {
      throw SqlError(
          SqlState::kGroupingError,
          "arguments to GROUPING must be grouping expressions of the associated query level");
    }
    places.push_back(static_cast<uint32_t>(key - keys.begin()));
  }
  return places;
}

// GROUPING() has a bit for each argument that the set lacks.
Expr GroupingMask(std::span<const uint32_t> arguments, const GroupingSet& set) {
  int32_t mask = 0;
  for (const uint32_t key : arguments) mask = 2 * mask + (Holds(set, key) ? 0 : 1);
  return MakeConstant(Value::Of(TypeId::kInt32, mask));
}

// Of the set's keys and then the aggregates proper, makes what Grouping::Finish gives.
Plan WithAllColumns(Plan groups, const GroupingSet& set, std::span<const Expr> keys,
                    std::span<const std::vector<uint32_t>> grouping_arguments) {
  std::vector<Expr> columns;
  auto next_aggregate = static_cast<uint32_t>(set.size());
  for (const std::vector<uint32_t>& arguments : grouping_arguments) {
    columns.push_back(arguments.empty() ? ColumnOf(groups, next_aggregate++)
                                        : GroupingMask(arguments, set));
  }
  uint32_t next_key = 0;
  for (uint32_t key = 0; key < keys.size(); ++key)
    columns.push_back(Holds(set, key) ? ColumnOf(groups, next_key++) : MakeNull(keys[key].type));
  return MakeProject(std::move(groups), std::move(columns));
}

}  // namespace

Grouping::Grouping(GroupBy group_by, const Scope& scope, const SelectCalls& calls)
    : group_by_(std::move(group_by)), scope_(scope), calls_(calls) {
  for (const LiftedAggregate& aggregate : calls.aggregates) {
    grouping_arguments_.push_back(PlacesAmong(group_by_.keys, aggregate.grouping));
    if (aggregate.grouping.empty()) aggregates_.push_back(aggregate);
  }
}

void Grouping::Rewrite(Located& value) {
  // A constant that is a key is NULL in the sets that lack it, but only as a whole output.
  const std::vector<Expr>& keys = group_by_.keys;
  if (group_by_.sets.size() > 1 && std::ranges::find(keys, value.expr) != keys.end()) {
    value.expr = KeyColumn(value.expr);
  } else {
    Rewrite(value.expr, value.position);
  }
}

void Grouping::Rewrite(Expr& expr, size_t position) {
  if (std::holds_alternative<Constant>(expr.node)) return;
  if (const std::optional<uint32_t> number = LiftedNumber(expr, LiftedKind::kAggregate)) {
    expr = MakeColumn(*number, expr.type);
    return;
  }
  std::vector<Expr>& keys = group_by_.keys;
  if (std::ranges::find(keys, expr) == keys.end()) {
    const auto* column = std::get_if<ColumnRef>(&expr.node);
    if (column == nullptr || IsLifted(expr)) {
      for (Expr& arg : expr.args) Rewrite(arg, position);
      return;
    }
    if (!IsDetermined(column->index)) throw Ungrouped(column->index, position);
    for (GroupingSet& set : group_by_.sets) set.push_back(static_cast<uint32_t>(keys.size()));
  }
  expr = KeyColumn(expr);
}

Expr Grouping::KeyColumn(const Expr& key) {
  const auto first_key = static_cast<uint32_t>(grouping_arguments_.size());
  return MakeColumn(first_key + Intern(group_by_.keys, key), key.type);
}

bool Grouping::IsDetermined(uint32_t column) const {
  const auto is_always_grouped = [this](uint32_t key_column) {
    const auto key = std::ranges::find_if(group_by_.keys, [key_column](const Expr& candidate) {
      const auto* grouped = std::get_if<ColumnRef>(&candidate.node);
      return grouped != nullptr && grouped->index == key_column;
    });
    const auto place = static_cast<uint32_t>(key - group_by_.keys.begin());
    return std::ranges::all_of(group_by_.sets,
                               [place](const GroupingSet& set) { return Holds(set, place); });
  };
  const std::span<const uint32_t> primary_key = scope_.KeyThatDetermines(column);
  return !primary_key.empty() && std::ranges::all_of(primary_key, is_always_grouped);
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

std::vector<Expr*> Grouping::InputExpressions() {
  std::vector<Expr*> exprs;
  exprs.reserve(group_by_.keys.size());
  for (Expr& key : group_by_.keys) exprs.push_back(&key);
  for (LiftedAggregate& aggregate : aggregates_) {
    for (Expr* expr : freshet::InputExpressions(aggregate)) exprs.push_back(expr);
  }
  return exprs;
}

Plan Grouping::Finish(Plan input, ExpansionBudget& expansion) && {
  std::vector<Expr> columns;
  for (Expr* expr : InputExpressions()) *expr = MakeColumn(Intern(columns, *expr), expr->type);
  Plan rows = MakeProject(std::move(input), std::move(columns));

  const bool is_shared = group_by_.sets.size() * InputReads(aggregates_) > 1;
  const SharedId id = NewSharedId();
  const auto read = [&] {
    if (!is_shared) return std::move(rows);
    expansion.Spend(rows.types.size() + group_by_.keys.size() + aggregates_.size());
    return MakeGet(id, rows.types);
  };
  std::vector<Plan> results;
  for (const GroupingSet& set : group_by_.sets) {
    std::vector<Expr> keys;
    for (const uint32_t key : set) keys.push_back(group_by_.keys[key]);
    results.push_back(WithAllColumns(PlanAggregates(read, keys, aggregates_), set, group_by_.keys,
                                     grouping_arguments_));
  }
  Plan result = results.size() == 1 ? std::move(results[0]) : MakeUnionAll(std::move(results));
  return is_shared ? MakeLet(id, std::move(rows), std::move(result)) : result;
}

}  // namespace freshet
