#include "server/statement/quick_insert.h"

#include <algorithm>

#include "sql/functions/function.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

constexpr size_t kMaxQuickRows = 16;

// Other functions may take long, or have effects that a second try would repeat.
bool IsQuick(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  const bool is_quick_call =
      call == nullptr || (expr.args.empty() && call->function->volatility != Volatility::kVolatile);
  return is_quick_call && std::ranges::all_of(expr.args, IsQuick);
}

bool GivesFewRowsQuickly(const Plan& plan) {
  if (!std::ranges::all_of(ExpressionsOf(plan), [](const Expr* expr) { return IsQuick(*expr); }))
    return false;
  if (const auto* values = std::get_if<Values>(&plan.node))
    return values->rows.size() <= kMaxQuickRows;
  return Is<Project>(plan) && GivesFewRowsQuickly(plan.inputs[0]);
}

bool IsGenerated(const ColumnDefinition& column) { return column.generated.has_value(); }

}  // namespace

bool IsQuickInsert(const BoundStatement& statement) {
  const auto* insert = std::get_if<BoundInsert>(&statement);
  if (insert == nullptr || insert->on_conflict || insert->returning || insert->copied) return false;
  const Relation& table = *insert->table;
  return table.foreign_keys.empty() && table.checks.empty() &&
         std::ranges::none_of(table.columns, IsGenerated) && GivesFewRowsQuickly(insert->plan);
}

}  // namespace freshet
