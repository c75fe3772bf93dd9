// A row's condition on now() can be kept up to date only if the times at which it changes can be
// found. So each comparison has the row on one side, and on the other a value that never falls.

#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/optimizer/passes.h"
#include "sql/optimizer/terms.h"
#include "sql/plan/build.h"
#include "sql/plan/clock_terms.h"
#include "sql/plan/column_range.h"
#include "sql/plan/expressions.h"
#include "sql/plan/time_nodes.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

SqlError CannotFollowClock(std::string detail) {
  return SqlError(SqlState::kFeatureNotSupported, "this use of now() is not supported in a view")
      .WithDetail(std::move(detail))
      .WithHint("Compare a value of the row with the time, as in at > now() - interval '1 hour'.");
}

bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

bool IsText(const Expr& expr, std::initializer_list<std::string_view> choices) {
  const Value* value = ConstantValueOf(expr);
  if (value == nullptr || value->type().id != TypeId::kText) return false;
  return std::ranges::any_of(choices, [&](std::string_view choice) {
    return std::ranges::equal(value->Get<std::string_view>(), choice,
                              [](char a, char b) { return (a | ' ') == b; });
  });
}

bool IsMomentOrNumber(Type type) {
  return (type.id >= TypeId::kInt16 && type.id <= TypeId::kNumeric) ||
         (type.id >= TypeId::kDate && type.id <= TypeId::kInterval);
}

bool IsPositiveNumber(const Expr& expr) {
  if (ConstantValueOf(expr) == nullptr || expr.type.id > TypeId::kNumeric) return false;
  const Expr number = FoldConstants(MakeCast(expr, TypeId::kFloat64));
  return ConstantValueOf(number) != nullptr && ConstantValueOf(number)->Get<double>() > 0;
}

bool IsWholeDays(const Expr& expr) {
  if (expr.type.id == TypeId::kDate) return true;
  if (std::holds_alternative<Cast>(expr.node)) return IsWholeDays(expr.args[0]);
  return FunctionNameOf(expr) == "date_trunc" &&
         IsText(expr.args[0], {"day", "week", "month", "quarter", "year"});
}

// Whether `expr` reads only the clock, and never falls as that rises. A local clock falls back by
// an hour, which a reader of `whole_days` does not see.
bool NeverFalls(const Expr& expr, bool whole_days = false) {
  if (IsClockCall(expr)) return true;
  if (ReadsColumns(expr) || !IsMomentOrNumber(expr.type)) return false;
  if (std::holds_alternative<Cast>(expr.node)) return NeverFalls(expr.args[0], IsWholeDays(expr));
  if (std::ranges::count_if(expr.args, CallsClock) != 1) return false;
  const auto moving = std::ranges::find_if(expr.args, CallsClock);
  const bool is_first = moving == expr.args.begin();
  const Expr& other = is_first ? expr.args.back() : expr.args.front();
  const std::string_view name = FunctionNameOf(expr);

  if (name == "+" || (name == "-" && is_first && expr.args.size() == 2)) {
    const Value* added = ConstantValueOf(other);
    if (added != nullptr && added->type().id == TypeId::kInterval &&
        added->Get<Interval>().months != 0 && !IsWholeDays(*moving)) {
      throw CannotFollowClock("With months added, it goes back a day at the ends of some months.")
          .WithHint("Count in days, or add the months to the row's value or to current_date.");
    }
    return added != nullptr && NeverFalls(*moving);
  }
  if (name == "*" || (name == "/" && is_first))
    return IsPositiveNumber(other) && NeverFalls(*moving);
  if (name == "date_trunc") return NeverFalls(*moving, IsWholeDays(expr));
  if (name == "date_bin") return moving == expr.args.begin() + 1 && NeverFalls(*moving);
  if (name == "timezone") {
    return (whole_days || IsWholeDays(*moving) || IsText(other, {"utc"})) && NeverFalls(*moving);
  }
  if (IsOneOf(name, {"extract", "date_part"}))
    return IsText(other, {"epoch", "year"}) && NeverFalls(*moving);
  return is_first && IsOneOf(name, {"floor", "ceil", "ceiling", "round", "trunc", "date"}) &&
         NeverFalls(*moving, IsWholeDays(expr));
}

// Turns now() - at < length, of a constant length without months, into now() - length < at.
void CompareAgeAsTime(Expr& comparison, size_t clock_side) {
  Expr& age = comparison.args[clock_side];
  Expr& length = comparison.args[1 - clock_side];
  if (FunctionNameOf(age) != "-" || age.args.size() != 2 || age.type.id != TypeId::kInterval ||
      age.args[0].type.id == TypeId::kInterval || CallsClock(age.args[1]) ||
      ConstantValueOf(length) == nullptr || ConstantValueOf(length)->Get<Interval>().months != 0)
    return;
  Expr earliest = MakeCall("-", std::move(age.args[0]), std::move(length));
  length = std::move(age.args[1]);
  age = std::move(earliest);
  comparison = MakeCall(FunctionNameOf(comparison), std::move(comparison.args));
}

// Puts a column in place of each part that does not read the clock, and adds that to `computed`.
// An error then belongs to the row, and not to the time at which it was looked at.
void SeparateRowValues(Expr& condition, std::vector<Expr>& computed) {
  const auto compute = [&](Expr& part) {
    if (std::holds_alternative<ColumnRef>(part.node)) return;
    const Expr column = MakeColumn(static_cast<uint32_t>(computed.size()), part.type);
    computed.push_back(std::exchange(part, column));
  };
  if (!CallsClock(condition)) return compute(condition);
  const std::string_view name = FunctionNameOf(condition);
  if (IsForm(condition, Form::kAnd) || IsForm(condition, Form::kOr) || name == "not") {
    for (Expr& term : condition.args) SeparateRowValues(term, computed);
    return;
  }
  if (!IsOneOf(name, {"<", "<=", "=", "<>", ">=", ">"}))
    throw CannotFollowClock("It must be in comparisons that are joined by AND or OR.");
  const size_t clock_side = CallsClock(condition.args[0]) ? 0 : 1;
  CompareAgeAsTime(condition, clock_side);
  if (CallsClock(condition.args[1 - clock_side]) || !NeverFalls(condition.args[clock_side]))
    throw CannotFollowClock("One side must rise with the clock alone, and the other not read it.");
  compute(condition.args[1 - clock_side]);
}

bool NodeCallsClock(const Plan& node) {
  return std::ranges::any_of(ExpressionsOf(node), [](const Expr* own) { return CallsClock(*own); });
}

void SplitClockFilters(Plan& plan) {
  for (Plan& input : plan.inputs) SplitClockFilters(input);
  if (!NodeCallsClock(plan)) return;
  if (!Is<Filter>(plan)) throw CannotFollowClock("It may be in WHERE, HAVING and ON.");
  Terms still;
  Terms moving;
  for (Expr& term : SplitConjuncts(std::move(std::get<Filter>(plan.node).predicate)))
    (CallsClock(term) ? moving : still).push_back(std::move(term));
  Plan rows = ApplyTerms(std::move(plan.inputs[0]), std::move(still));
  const std::vector<uint32_t> columns = ColumnRange(Width(rows));
  std::vector<Expr> computed = ColumnsOf(rows);
  ClockFilter filter{MakeAnd(std::move(moving))};
  SeparateRowValues(filter.predicate, computed);
  plan = MakeSelection(
      MakeTimeNode({std::move(filter)}, MakeProject(std::move(rows), std::move(computed))),
      columns);
}

}  // namespace

Plan FindClockFilters(Plan plan) {
  bool is_in_join = false;
  ForEachNode(plan, [&](const Plan& node) {
    is_in_join = is_in_join || (Is<Join>(node) && NodeCallsClock(node));
  });
  if (is_in_join) plan = HoistLets(LowerJoinConditions(std::move(plan)));
  SplitClockFilters(plan);
  return plan;
}

}  // namespace freshet
