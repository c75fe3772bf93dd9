#include "sql/binder/quantified_join.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "sql/binder/columns.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

constexpr std::string_view kComparisons[] = {"=", "<>", "<", "<=", ">", ">="};

// The operator, if `test` compares an outer value on its left with an inner one on its right.
std::optional<std::string_view> ComparisonOf(const Expr& test) {
  const auto* call = std::get_if<Call>(&test.node);
  if (call == nullptr || std::ranges::count(kComparisons, call->function->name) == 0 ||
      ReadsColumns(test.args[0]) || HasOuterColumns(test.args[1])) {
    return std::nullopt;
  }
  return call->function->name;
}

Expr ThreeValued(Expr is_true, Expr is_null, NullMeans null_means) {
  if (null_means == NullMeans::kTrue) return MakeOr({std::move(is_true), std::move(is_null)});
  return MakeForm(Form::kCase, {std::move(is_true), MakeBool(true), std::move(is_null),
                                MakeNull(TypeId::kBool), MakeBool(false)});
}

// A value is less than some other if it is less than the greatest, so no rows need be paired.
Expr CompareWithExtremes(Plan& rows, Dependent dependent, const Expr& test, std::string_view symbol,
                         NullMeans null_means, ExpansionBudget& expansion) {
  const Expr& inner = test.args[1];
  std::vector<AggregateCall> calls = {{AggregateKind::kExists, 1}};
  if (symbol.starts_with('<')) calls.push_back({AggregateKind::kMax, 0});
  if (symbol.starts_with('>') || symbol == "<>") calls.push_back({AggregateKind::kMin, 0});
  Plan values =
      MakeProject(std::move(dependent.plan), {inner, MakeWhen(MakeIsNull(inner), MakeBool(true))});
  Plan extremes = MakeAggregate(std::move(values), {}, std::move(calls));

  std::vector<Expr> passes;
  for (uint32_t i = 1; i < Width(extremes); ++i) {
    passes.emplace_back(test).args[1] = ColumnOf(extremes, i);
  }
  // Without a value that is not NULL, the comparison says nothing even if the outer value is NULL.
  Expr has_values = MakeNot(MakeIsNull(ColumnOf(extremes, 1)));
  Expr by_values = MakeAnd({std::move(has_values), MakeOr(std::move(passes))});
  Expr has_null = ColumnOf(extremes, 0);
  Expr answer =
      null_means == NullMeans::kFalse
          ? std::move(by_values)
          : MakeOr({std::move(by_values), MakeAnd({std::move(has_null), MakeNull(TypeId::kBool)})});
  dependent.plan = MakeProject(std::move(extremes), {std::move(answer)});
  return std::move(JoinSingleRow(rows, std::move(dependent), expansion).front());
}

// For a test that can be NULL only if an operand is: whether each is, by its side.
struct NullOperands {
  std::vector<Expr> outer;
  std::vector<Expr> inner;
};

const Expr& WithoutCasts(const Expr& expr) {
  return std::holds_alternative<Cast>(expr.node) ? WithoutCasts(expr.args[0]) : expr;
}

bool FindNullOperands(const Expr& test, NullOperands& operands) {
  if (IsForm(test, Form::kAnd) || IsForm(test, Form::kOr)) {
    return std::ranges::all_of(test.args,
                               [&](const Expr& part) { return FindNullOperands(part, operands); });
  }
  if (!ComparisonOf(test)) return false;
  operands.outer.push_back(MakeIsNull(WithoutCasts(test.args[0])));
  operands.inner.push_back(MakeIsNull(WithoutCasts(test.args[1])));
  return !MayFail(operands.inner.back());
}

// An outer row with a NULL has to meet every inner row, and any other only those with a NULL. The
// two sets of inner rows are put under the two values of a key.
Expr MarkNullTest(DependentJoin& join, const Expr& test) {
  const Plan& inner = join.inner().plan;
  NullOperands operands;
  if (!FindNullOperands(test, operands)) return join.Mark(inner, MakeIsNull(test));

  const bool is_row = operands.outer.size() > 1;
  std::vector<Plan> sets = {inner, MakeFilter(inner, MakeOr(std::move(operands.inner)))};
  const Expr key = ProvideValue(sets[0], MakeBool(true));
  ProvideValue(sets[1], MakeBool(false));
  std::vector<Expr> terms = {MakeCall("=", MakeOr(std::move(operands.outer)), key)};
  if (is_row) terms.push_back(MakeIsNull(test));
  return join.Mark(MakeUnionAll(std::move(sets)), MakeAnd(std::move(terms)));
}

}  // namespace

Expr JoinAny(Plan& rows, Dependent dependent, Expr test, NullMeans null_means,
             ExpansionBudget& expansion) {
  const std::optional<std::string_view> symbol = ComparisonOf(test);
  if (symbol && *symbol != "=") {
    return CompareWithExtremes(rows, std::move(dependent), test, *symbol, null_means, expansion);
  }
  dependent.computes_outputs = true;
  DependentJoin join(rows, std::move(dependent), EmptyGroup::kKeep, expansion);
  test = SubstituteColumns(std::move(test), join.inner().outputs);
  join.ShareInner();
  Expr answer = join.Mark(join.inner().plan, test);
  if (null_means != NullMeans::kFalse) {
    answer = ThreeValued(std::move(answer), MarkNullTest(join, test), null_means);
  }
  std::move(join).Finish();
  return answer;
}

}  // namespace freshet
