#include "sql/optimizer/time_bounds.h"

#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"

namespace freshet {
namespace {

// Far more than any real bound, and little enough that sums of a few cannot overflow.
constexpr int64_t kGreatestShift = int64_t{1000} * 366 * kMicrosPerDay;

// left_count * left + right_count * right + a length from `least` to `greatest`. Months make those
// two differ.
struct TimeSum {
  int left_count = 0;
  int right_count = 0;
  int64_t least = 0;
  int64_t greatest = 0;
};

TimeSum Negated(const TimeSum& sum) {
  return {-sum.left_count, -sum.right_count, -sum.greatest, -sum.least};
}

std::optional<TimeSum> Plus(const TimeSum& first, const TimeSum& second) {
  const TimeSum sum{first.left_count + second.left_count, first.right_count + second.right_count,
                    first.least + second.least, first.greatest + second.greatest};
  if (sum.least < -kGreatestShift || sum.greatest > kGreatestShift) return std::nullopt;
  return sum;
}

std::optional<TimeSum> LengthOf(const Interval& interval) {
  const __int128 span = IntervalSpan(interval);
  const __int128 doubt = __int128{std::abs(int64_t{interval.months})} * 3 * kMicrosPerDay;
  if (span - doubt < -kGreatestShift || span + doubt > kGreatestShift) return std::nullopt;
  return TimeSum{0, 0, static_cast<int64_t>(span - doubt), static_cast<int64_t>(span + doubt)};
}

std::optional<TimeSum> SumOf(const Expr& expr, uint32_t left, uint32_t right) {
  if (const auto* column = std::get_if<ColumnRef>(&expr.node)) {
    if (column->index != left && column->index != right) return std::nullopt;
    return column->index == left ? TimeSum{.left_count = 1} : TimeSum{.right_count = 1};
  }
  if (const Value* value = ConstantValueOf(expr)) {
    if (value->is_null() || expr.type.id != TypeId::kInterval) return std::nullopt;
    return LengthOf(value->Get<Interval>());
  }
  const bool is_time = expr.type.id == TypeId::kTimestamp || expr.type.id == TypeId::kTimestampTz;
  if (std::holds_alternative<Cast>(expr.node) && is_time) {
    const std::optional<TimeSum> sum = SumOf(expr.args[0], left, right);
    const int64_t rounding = expr.type.modifier < 0 ? 0 : kMicrosPerSecond;
    return sum ? Plus(*sum, {0, 0, -rounding, rounding}) : std::nullopt;
  }
  const auto* call = std::get_if<Call>(&expr.node);
  if (call == nullptr || (call->function->name != "+" && call->function->name != "-") ||
      expr.args.size() != 2)
    return std::nullopt;
  const std::optional<TimeSum> first = SumOf(expr.args[0], left, right);
  const std::optional<TimeSum> second = SumOf(expr.args[1], left, right);
  if (!first || !second) return std::nullopt;
  return Plus(*first, call->function->name == "-" ? Negated(*second) : *second);
}

// Given that sum >= least_value.
void Narrow(const TimeSum& sum, int64_t least_value, TimeBounds& bounds) {
  if (sum.left_count != -sum.right_count) return;
  const int64_t limit = least_value - sum.greatest;
  if (sum.right_count == 1) bounds.least = std::max(limit, bounds.least.value_or(limit));
  if (sum.right_count == -1) bounds.greatest = std::min(-limit, bounds.greatest.value_or(-limit));
}

}  // namespace

TimeBounds FindTimeBounds(const Join& join, uint32_t left_width, uint32_t left, uint32_t right) {
  for (size_t i = 0; i < join.left_keys.size(); ++i) {
    if (join.left_keys[i] == left && join.right_keys[i] == right) return {0, 0};
  }
  TimeBounds bounds;
  if (!join.condition) return bounds;
  for (const Expr& term : SplitConjuncts(*join.condition)) {
    const auto* call = std::get_if<Call>(&term.node);
    if (call == nullptr || term.args.size() != 2) continue;
    const std::optional<TimeSum> first = SumOf(term.args[0], left, left_width + right);
    const std::optional<TimeSum> second = SumOf(term.args[1], left, left_width + right);
    const std::optional<TimeSum> difference =
        first && second ? Plus(*first, Negated(*second)) : std::nullopt;
    if (!difference) continue;
    const std::string& name = call->function->name;
    const int64_t strictness = name == "<" || name == ">" ? 1 : 0;
    if (name == ">" || name == ">=" || name == "=") Narrow(*difference, strictness, bounds);
    if (name == "<" || name == "<=" || name == "=")
      Narrow(Negated(*difference), strictness, bounds);
  }
  return bounds;
}

}  // namespace freshet
