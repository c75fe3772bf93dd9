#include "sql/plan/clock_terms.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "sql/expr/build.h"
#include "sql/functions/function.h"

namespace freshet {

bool IsClockCall(const Expr& expr) {
  constexpr std::array<std::string_view, 5> kNames = {
      "now", "current_timestamp", "transaction_timestamp", "localtimestamp", "current_date"};
  const auto* call = std::get_if<Call>(&expr.node);
  return call != nullptr && expr.args.empty() &&
         std::ranges::find(kNames, call->function->name) != kNames.end();
}

bool CallsClock(const Expr& expr) {
  return IsClockCall(expr) || std::ranges::any_of(expr.args, CallsClock);
}

Expr WithClock(Expr expr, const Expr& now) {
  if (IsClockCall(expr)) return MakeCast(now, expr.type);
  for (Expr& arg : expr.args) arg = WithClock(std::move(arg), now);
  return expr;
}

}  // namespace freshet
