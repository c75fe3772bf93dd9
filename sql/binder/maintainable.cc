#include "sql/binder/maintainable.h"

#include <fmt/core.h>

#include <algorithm>

#include "sql/functions/function.h"
#include "sql/plan/clock_terms.h"
#include "sql/plan/expressions.h"
#include "sql/plan/time_nodes.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

SqlError Refusal(std::string_view what, std::string_view kind) {
  return {SqlState::kFeatureNotSupported, fmt::format("{} is not supported in a {}", what, kind)};
}

// The optimizer refuses these unless no row that they were drawn for is ever taken back.
bool IsDrawnOnce(const ScalarFunction& function) {
  return function.name.starts_with("flink_random");
}

void CheckImmutable(const Expr& expr, std::string_view kind, bool is_condition) {
  if (is_condition && IsClockCall(expr)) return;
  const auto* call = std::get_if<Call>(&expr.node);
  if (call != nullptr && call->function->volatility != Volatility::kImmutable &&
      !StampCalledBy(expr) && !IsDrawnOnce(*call->function)) {
    throw Refusal(fmt::format("function {}", call->function->name), kind)
        .WithDetail("Its value can change while the rows stay the same.")
        .WithHint("Call it in the query that reads the result, or store its value in a table.");
  }
  for (const Expr& arg : expr.args) CheckImmutable(arg, kind, is_condition);
}

}  // namespace

bool IsFixedOnceRead(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  return (call == nullptr || call->function->volatility == Volatility::kImmutable ||
          StampCalledBy(expr) || IsDrawnOnce(*call->function)) &&
         std::ranges::all_of(expr.args, IsFixedOnceRead);
}

void CheckMaintainable(const Plan& plan, std::string_view kind) {
  const auto* scan = std::get_if<Scan>(&plan.node);
  if (scan != nullptr && scan->layout.arrangement == Arrangement::kSystem) {
    throw Refusal(fmt::format("system relation \"{}\"", scan->name), kind)
        .WithHint("Read it directly, or through a plain view.");
  }
  for (const Expr* expr : ExpressionsOf(plan))
    CheckImmutable(*expr, kind, Is<Filter>(plan) || Is<Join>(plan));
  for (const Plan& input : plan.inputs) CheckMaintainable(input, kind);
}

}  // namespace freshet
