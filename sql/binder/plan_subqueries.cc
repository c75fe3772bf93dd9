#include "sql/binder/plan_subqueries.h"

#include <algorithm>
#include <utility>

#include "sql/binder/columns.h"
#include "sql/binder/dependent_join.h"
#include "sql/binder/lifted.h"
#include "sql/binder/quantified_join.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

bool HasSubquery(const Expr& expr) { return FindLifted(expr, LiftedKind::kSubquery) != nullptr; }

bool IsNegation(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  return call != nullptr && call->function->name == "not";
}

// An earlier argument of AND, OR, CASE or COALESCE, and what it was if a later one runs.
struct Guard {
  enum class Test : uint8_t { kTrue, kNotTrue, kNotFalse, kNull };

  Expr Condition(ExpansionBudget& expansion) const {
    Expr copy = expansion.Copy(*value);
    if (test == Test::kNull) return MakeIsNull(std::move(copy));
    Expr is = MakeForm(Form::kNotDistinct, {std::move(copy), MakeBool(test != Test::kNotFalse)});
    return test == Test::kTrue ? is : MakeNot(std::move(is));
  }

  Test test;
  const Expr* value;
};

// Joins subqueries to some rows, one after another, in the order in which they would run.
class SubqueryJoiner {
 public:
  SubqueryJoiner(Plan& rows, BindContext& context) : rows_(rows), context_(context) {}

  void Replace(Expr& expr, NullMeans null_means = NullMeans::kNull) {
    const size_t outer_guards = guards_.size();
    for (size_t i = 0; i < expr.args.size(); ++i) {
      if (i > 0) AddGuard(expr, i);
      Replace(expr.args[i], InArgument(expr, i, null_means));
    }
    guards_.resize(outer_guards);
    if (LiftedNumber(expr, LiftedKind::kSubquery)) expr = Answer(expr, null_means);
  }

 private:
  struct Joined {
    Expr call;
    Expr answer;
  };

  static NullMeans InArgument(const Expr& expr, size_t index, NullMeans null_means) {
    if (IsForm(expr, Form::kAnd) || IsForm(expr, Form::kOr)) return null_means;
    if (IsForm(expr, Form::kCase) && index % 2 == 0 && index + 1 < expr.args.size()) {
      return NullMeans::kFalse;
    }
    if (!IsNegation(expr) || null_means == NullMeans::kNull) return NullMeans::kNull;
    return null_means == NullMeans::kFalse ? NullMeans::kTrue : NullMeans::kFalse;
  }

  // Before argument `index` of `expr`.
  void AddGuard(const Expr& expr, size_t index) {
    const Expr* earlier = &expr.args[index - 1];
    if (IsForm(expr, Form::kAnd)) guards_.push_back({Guard::Test::kNotFalse, earlier});
    if (IsForm(expr, Form::kOr)) guards_.push_back({Guard::Test::kNotTrue, earlier});
    if (IsForm(expr, Form::kCoalesce)) guards_.push_back({Guard::Test::kNull, earlier});
    if (!IsForm(expr, Form::kCase)) return;
    if (index % 2 == 1) {
      guards_.push_back({Guard::Test::kTrue, earlier});
    } else {
      guards_.back().test = Guard::Test::kNotTrue;
    }
  }

  // A volatile condition would not say again what it said in the expression.
  std::optional<Expr> GuardCondition() const {
    std::vector<Expr> terms;
    for (const Guard& guard : guards_) {
      if (VolatilityOf(*guard.value) == Volatility::kVolatile) break;
      terms.push_back(guard.Condition(context_.expansion));
    }
    if (terms.empty()) return std::nullopt;
    return MakeAnd(std::move(terms));
  }

  Expr Answer(const Expr& call, NullMeans null_means) {
    const auto known = std::ranges::find(joined_, call, &Joined::call);
    if (known != joined_.end()) return context_.expansion.Copy(known->answer);
    if (++joins_ > kMaxPlanDepth) throw TooComplex(kMaxPlanDepth, "levels in its plan");

    const LiftedSubquery& subquery =
        context_.subqueries[LiftedNumber(call, LiftedKind::kSubquery).value_or(0)];
    Dependent dependent{context_.expansion.Copy(subquery.plan), call.args};
    if (MayFail(subquery.plan) || MayFail(call)) dependent.guard = GuardCondition();
    // A view cannot draw a domain from the last round of a recursion.
    dependent.waits_for_rows =
        !IsSingleRow(rows_) &&
        std::ranges::none_of(context_.common_tables, &CommonTable::is_last_round);
    const bool serves_any_use = !dependent.guard && null_means == NullMeans::kNull;
    Expr answer = Join(subquery, std::move(dependent), null_means);
    if (serves_any_use) joined_.push_back({call, answer});
    return answer;
  }

  Expr Join(const LiftedSubquery& subquery, Dependent dependent, NullMeans null_means) {
    ExpansionBudget& expansion = context_.expansion;
    if (subquery.test) {
      return JoinAny(rows_, std::move(dependent), *subquery.test, null_means, expansion);
    }
    if (subquery.kind == LiftedSubquery::Kind::kExists) {
      return JoinExists(rows_, std::move(dependent), expansion);
    }
    return std::move(JoinSingleRow(rows_, std::move(dependent), expansion).front());
  }

  Plan& rows_;
  BindContext& context_;
  std::vector<Guard> guards_;
  std::vector<Joined> joined_;
  size_t joins_ = 0;
};

// The optimizer makes an anti join of each term that negates a mark.
Expr DistributeNegation(Expr term) {
  if (!IsNegation(term) || !IsForm(term.args[0], Form::kOr)) return term;
  std::vector<Expr> negated;
  for (Expr& part : term.args[0].args) negated.push_back(MakeNot(std::move(part)));
  return MakeAnd(std::move(negated));
}

// The rows of one input of a join that have no part in `pairs`, padded. `read` are the columns of
// the pairs that decide whether they match, and the input's own start at `first`.
Plan PadUnmatched(const Plan& rows, uint32_t first, const Plan& pairs,
                  std::span<const uint32_t> read) {
  std::vector<Expr> same;
  for (const uint32_t column : read) {
    if (column < first || column >= first + Width(rows)) continue;
    Expr in_pair = ShiftColumns(ColumnOf(pairs, column), Width(rows));
    same.push_back(MakeForm(Form::kNotDistinct, {ExactForm(ColumnOf(rows, column - first)),
                                                 ExactForm(std::move(in_pair))}));
  }
  std::vector<Expr> padded;
  for (uint32_t i = 0; i < Width(pairs); ++i) {
    const bool is_own = i >= first && i < first + Width(rows);
    padded.push_back(is_own ? ColumnOf(rows, i - first) : MakeNull(pairs.types[i]));
  }
  return MakeProject(MakeJoin(JoinKind::kAnti, rows, pairs, MakeAnd(std::move(same))),
                     std::move(padded));
}

}  // namespace

Plan AttachSubqueries(Plan input, std::span<Expr* const> exprs, BindContext& context) {
  SubqueryJoiner joiner(input, context);
  for (Expr* expr : exprs) joiner.Replace(*expr);
  return input;
}

Plan PlanProject(Plan input, std::vector<Expr> exprs, BindContext& context) {
  SubqueryJoiner joiner(input, context);
  for (Expr& expr : exprs) joiner.Replace(expr);
  return MakeProject(std::move(input), std::move(exprs));
}

// Each term thins the rows before the next one's subquery sees them.
Plan PlanFilter(Plan input, Expr predicate, BindContext& context) {
  if (IsBoolConstant(predicate, true)) return input;
  if (!HasSubquery(predicate)) return MakeFilter(std::move(input), std::move(predicate));
  const uint32_t width = Width(input);
  std::vector<Expr> plain;
  std::vector<Expr> others;
  for (Expr& term : SplitConjuncts(std::move(predicate))) {
    (HasSubquery(term) ? others : plain).push_back(std::move(term));
  }
  if (!plain.empty()) input = MakeFilter(std::move(input), MakeAnd(std::move(plain)));
  SubqueryJoiner joiner(input, context);
  for (Expr& term : others) {
    joiner.Replace(term, NullMeans::kFalse);
    input = MakeFilter(std::move(input), DistributeNegation(std::move(term)));
  }
  return KeepFirstColumns(std::move(input), width);
}

Plan PlanValues(std::vector<Type> types, std::vector<std::vector<Expr>> rows,
                BindContext& context) {
  const auto has_subquery = [](const std::vector<Expr>& row) {
    return std::ranges::any_of(row, HasSubquery);
  };
  if (std::ranges::none_of(rows, has_subquery))
    return MakeValues(std::move(types), std::move(rows));
  std::vector<Plan> parts;
  for (std::vector<Expr>& row : rows) {
    if (has_subquery(row)) {
      parts.push_back(PlanProject(MakeSingleRow(), std::move(row), context));
      continue;
    }
    if (parts.empty() || !Is<Values>(parts.back())) parts.push_back(MakeValues(types, {}));
    std::get<Values>(parts.back().node).rows.push_back(std::move(row));
  }
  return parts.size() == 1 ? std::move(parts.front()) : MakeUnionAll(std::move(parts));
}

// A subquery needs rows to be joined to, so an outer join is built up from the pairs that match.
Plan PlanJoin(JoinKind kind, Plan left, Plan right, Expr condition, BindContext& context) {
  if (kind == JoinKind::kInner) {
    return PlanFilter(MakeJoin(std::move(left), std::move(right)), std::move(condition), context);
  }
  if (!HasSubquery(condition)) {
    return MakeJoin(kind, std::move(left), std::move(right), std::move(condition));
  }
  const Let let{{NewSharedId(), NewSharedId(), NewSharedId()}};
  const Plan left_rows = MakeGet(let.ids[0], left.types);
  const Plan right_rows = MakeGet(let.ids[1], right.types);
  const std::vector<uint32_t> read = ColumnsRead(condition);
  Plan matching = PlanFilter(MakeJoin(left_rows, right_rows), std::move(condition), context);
  const Plan pairs = MakeGet(let.ids[2], matching.types);

  std::vector<Plan> parts = {pairs, PadUnmatched(left_rows, 0, pairs, read)};
  if (kind == JoinKind::kFull) parts.push_back(PadUnmatched(right_rows, Width(left), pairs, read));
  Plan joined = MakeLet(let.ids[2], std::move(matching), MakeUnionAll(std::move(parts)));
  joined = MakeLet(let.ids[1], std::move(right), std::move(joined));
  return MakeLet(let.ids[0], std::move(left), std::move(joined));
}

}  // namespace freshet
