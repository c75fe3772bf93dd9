#include "sql/optimizer/outer_joins.h"

#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/functions/function.h"
#include "sql/optimizer/join_keys.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"

namespace freshet {
namespace {

// Columns `first` to `end`.
struct ColumnSpan {
  bool Holds(uint32_t column) const { return column >= first && column < end; }
  bool HoldsAll(const Expr& expr) const {
    return std::ranges::all_of(ColumnsRead(expr),
                               [this](uint32_t column) { return Holds(column); });
  }

  uint32_t first;
  uint32_t end;
};

bool IsNullWhenPadded(const Expr& expr, ColumnSpan padded) {
  if (const auto* column = std::get_if<ColumnRef>(&expr.node)) return padded.Holds(column->index);
  const auto* call = std::get_if<Call>(&expr.node);
  const bool is_strict =
      call != nullptr ? call->function->is_strict : std::holds_alternative<Cast>(expr.node);
  return is_strict && std::ranges::any_of(expr.args, [&](const Expr& arg) {
           return IsNullWhenPadded(arg, padded);
         });
}

bool IsNegation(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  return call != nullptr && call->function->name == "not";
}

bool HasForm(const Expr& expr, Form form) {
  return std::holds_alternative<Form>(expr.node) && std::get<Form>(expr.node) == form;
}

bool DropsPadded(const Expr& term, ColumnSpan padded) {
  const auto drops = [&](const Expr& part) { return DropsPadded(part, padded); };
  if (HasForm(term, Form::kAnd)) return std::ranges::any_of(term.args, drops);
  if (HasForm(term, Form::kOr)) return std::ranges::all_of(term.args, drops);
  if (HasForm(term, Form::kIn)) return IsNullWhenPadded(term.args[0], padded);
  if (IsNegation(term) && HasForm(term.args[0], Form::kIsNull))
    return IsNullWhenPadded(term.args[0].args[0], padded);
  return IsNullWhenPadded(term, padded);
}

// If a term is a mark or its negation, removes it and returns the value that it asks for.
std::optional<bool> TakeMarkTerm(const Plan& join, Terms& terms) {
  const Expr mark = ColumnOf(join, Width(join) - 1);
  for (const bool wanted : {true, false}) {
    const auto found = std::ranges::find(terms, wanted ? mark : MakeNot(mark));
    if (found == terms.end()) continue;
    terms.erase(found);
    return wanted;
  }
  return std::nullopt;
}

// Sorts the terms of a join's condition by where they can go.
class ConditionPlacer {
 public:
  ConditionPlacer(JoinKind kind, uint32_t left_width, uint32_t right_width)
      : kind_(kind),
        left_{0, left_width},
        right_{left_width, left_width + right_width},
        right_places_(left_width) {
    for (const uint32_t place : ColumnRange(right_width, 0)) right_places_.push_back(place);
  }

  void Add(Expr term) {
    if (IsVolatile(term) || !(TryFilter(term) || TryKey(term) || TryFlag(term)))
      rest.push_back(std::move(term));
  }

  Terms left_terms;
  Terms right_terms;
  std::vector<KeyPair> keys;
  Terms rest;

 private:
  // A subquery runs its terms only on the rows that its correlation picks, so one that can fail
  // stays behind that. PostgreSQL too filters the right side of an outer join first.
  bool TryFilter(const Expr& term) {
    if (right_.HoldsAll(term) && kind_ != JoinKind::kFull &&
        (!CanFail(term) || (kind_ == JoinKind::kLeft && ReadsColumns(term)))) {
      right_terms.push_back(RemapColumns(term, right_places_));
      return true;
    }
    if (kind_ != JoinKind::kSemi || !left_.HoldsAll(term) || CanFail(term)) return false;
    left_terms.push_back(term);
    return true;
  }

  bool TryKey(const Expr& term) {
    if (!IsKeyTerm(term) || !ReadsColumns(term.args[0]) || !ReadsColumns(term.args[1]))
      return false;
    if (CanFail(term) && (!rest.empty() || has_flag_)) return false;
    const bool is_swapped = right_.HoldsAll(term.args[0]);
    if (!left_.HoldsAll(term.args[is_swapped ? 1 : 0]) ||
        !right_.HoldsAll(term.args[is_swapped ? 0 : 1]))
      return false;
    KeyPair& key = keys.emplace_back(MakeKeyPair(term, is_swapped));
    key.right = RemapColumns(std::move(key.right), right_places_);
    return true;
  }

  // A term of a side whose rows all come out becomes a key that is NULL where it is not true.
  bool TryFlag(const Expr& term) {
    const bool is_left = left_.HoldsAll(term);
    if (CanFail(term) || !(is_left || right_.HoldsAll(term))) return false;
    Expr flag = MakeForm(Form::kNullIf,
                         {is_left ? term : RemapColumns(term, right_places_), MakeBool(false)});
    keys.push_back(is_left ? KeyPair{std::move(flag), MakeBool(true)}
                           : KeyPair{MakeBool(true), std::move(flag)});
    has_flag_ = true;
    return true;
  }

  JoinKind kind_;
  ColumnSpan left_;
  ColumnSpan right_;
  std::vector<uint32_t> right_places_;
  bool has_flag_ = false;
};

// Takes out of `terms` those that can filter the left input instead.
Terms TakeLeftTerms(const Plan& join, Terms& terms) {
  const JoinKind kind = std::get<Join>(join.node).kind;
  const ColumnSpan left{0, Width(join.inputs[0])};
  const bool keeps_every_row = kind == JoinKind::kLeft || kind == JoinKind::kMark;
  Terms below;
  for (Expr& term : std::exchange(terms, {})) {
    const bool is_unguarded = !CanFail(term) || (keeps_every_row && terms.empty());
    const bool goes =
        kind != JoinKind::kFull && left.HoldsAll(term) && !IsVolatile(term) && is_unguarded;
    (goes ? below : terms).push_back(std::move(term));
  }
  return below;
}

// The same join with keys, and the same columns.
Plan FindKeys(Plan plan, Terms left_terms, const PushDownFunction& push_down) {
  Join join = std::get<Join>(std::move(plan.node));
  Plan& left = plan.inputs[0];
  Plan& right = plan.inputs[1];
  const uint32_t left_width = Width(left);
  const uint32_t right_width = Width(right);

  Terms terms = join.condition ? SplitConjuncts(std::move(*join.condition)) : Terms();
  for (Expr& implied : ImpliedTerms(terms)) terms.push_back(std::move(implied));
  ConditionPlacer placer(join.kind, left_width, right_width);
  placer.left_terms = std::move(left_terms);
  for (Expr& term : terms) placer.Add(std::move(term));
  left = push_down(std::move(left), std::move(placer.left_terms));
  right = push_down(std::move(right), std::move(placer.right_terms));
  ProvideKeys(std::move(placer.keys), left, right, join);

  // Computed keys have pushed the right input's columns, or the mark, further on.
  std::vector<uint32_t> places = ColumnRange(left_width, 0);
  for (const uint32_t place : ColumnRange(std::max(right_width, 1U), Width(left)))
    places.push_back(place);
  join.condition.reset();
  if (!placer.rest.empty()) join.condition = RemapColumns(MakeAnd(std::move(placer.rest)), places);
  places.resize(Width(plan));
  return MakeSelection(MakeJoin(std::move(left), std::move(right), std::move(join)), places);
}

// A LEFT or FULL join whose padded rows `terms` would all drop need not pad them.
Plan WithoutNeedlessPadding(Plan plan, const Terms& terms) {
  auto* join = std::get_if<Join>(&plan.node);
  if (join == nullptr || (join->kind != JoinKind::kLeft && join->kind != JoinKind::kFull))
    return plan;
  const uint32_t left_width = Width(plan.inputs[0]);
  const auto drops = [&](ColumnSpan padded) {
    return std::ranges::any_of(terms, [&](const Expr& term) { return DropsPadded(term, padded); });
  };
  if (join->kind == JoinKind::kFull && drops({0, left_width})) join->kind = JoinKind::kLeft;
  if (join->kind == JoinKind::kFull || !drops({left_width, Width(plan)})) return plan;
  join->kind = JoinKind::kInner;
  return MakeJoin(std::move(plan.inputs[0]), std::move(plan.inputs[1]), std::move(*join));
}

}  // namespace

Plan PushIntoOuterJoin(Plan plan, Terms terms, const PushDownFunction& push_down) {
  plan = WithoutNeedlessPadding(std::move(plan), terms);
  if (!Is<Join>(plan) || IsCrossJoin(plan)) return push_down(std::move(plan), std::move(terms));

  Join& join = std::get<Join>(plan.node);
  if (join.kind == JoinKind::kMark) {
    if (const std::optional<bool> wanted = TakeMarkTerm(plan, terms)) {
      join.kind = *wanted ? JoinKind::kSemi : JoinKind::kAnti;
      plan.types.pop_back();
      std::vector<Expr> columns = ColumnsOf(plan);
      columns.push_back(MakeBool(*wanted));
      return push_down(MakeProject(std::move(plan), std::move(columns)), std::move(terms));
    }
  }
  Terms left_terms = TakeLeftTerms(plan, terms);
  return ApplyTerms(FindKeys(std::move(plan), std::move(left_terms), push_down), std::move(terms));
}

}  // namespace freshet
