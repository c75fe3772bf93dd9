#include "sql/optimizer/terms.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"
#include "sql/types/session_zone.h"

namespace freshet {
namespace {

// Finding implied terms compares each with each, so a longer condition goes without them.
constexpr size_t kMaxTermsToInferFrom = 256;

bool IsLosslessCast(TypeId from, Type to) {
  if (to.modifier >= 0) return false;
  switch (to.id) {
    case TypeId::kInt32:
    case TypeId::kFloat32:
      return from == TypeId::kInt16;
    case TypeId::kInt64:
      return from == TypeId::kInt16 || from == TypeId::kInt32;
    case TypeId::kFloat64:
      return from == TypeId::kInt16 || from == TypeId::kInt32 || from == TypeId::kFloat32;
    case TypeId::kNumeric:
      return from == TypeId::kInt16 || from == TypeId::kInt32 || from == TypeId::kInt64 ||
             from == TypeId::kNumeric;
    case TypeId::kText:
    case TypeId::kVarchar:
      return from == TypeId::kText || from == TypeId::kVarchar;
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      // Where the clocks change, two local times can be one moment.
      if (SessionZone() != nullptr &&
          (from == TypeId::kTimestampTz) != (to.id == TypeId::kTimestampTz))
        return false;
      return from == TypeId::kDate || from == TypeId::kTimestamp || from == TypeId::kTimestampTz;
    default:
      return from == to.id;
  }
}

bool Contains(const Terms& terms, const Expr& term) {
  return std::ranges::find(terms, term) != terms.end();
}

// The terms that every branch of an OR has.
Terms CommonTerms(const Expr& term) {
  const auto* form = std::get_if<Form>(&term.node);
  if (form == nullptr || *form != Form::kOr) return {};
  Terms common = SplitConjuncts(term.args[0]);
  if (common.size() > kMaxTermsToInferFrom) return {};
  std::erase_if(common, [](const Expr& part) { return CanFail(part) || IsVolatile(part); });
  for (size_t branch = 1; branch < term.args.size() && !common.empty(); ++branch) {
    const Terms parts = SplitConjuncts(term.args[branch]);
    std::erase_if(common, [&parts](const Expr& part) { return !Contains(parts, part); });
  }
  return common;
}

// Adds `other = value` for each expression that a chain of `equalities` leads to from `start`.
void SpreadValue(const Expr& start, const Expr& value, const Terms& equalities, Terms& implied) {
  Terms reached = {start};
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const Expr& equality : equalities) {
      for (const size_t side : {0U, 1U}) {
        const Expr& other = equality.args[1 - side];
        if (equality.args[side] != reached[next] || !ReadsColumns(other)) continue;
        if (Contains(reached, other)) continue;
        reached.push_back(other);
        implied.push_back(MakeCall("=", other, value));
      }
    }
  }
}

}  // namespace

Plan ApplyTerms(Plan input, Terms terms) {
  if (terms.empty()) return input;
  std::ranges::stable_partition(terms, [](const Expr& term) { return !CanFail(term); });
  return MakeFilter(std::move(input), MakeAnd(std::move(terms)));
}

bool IsVolatile(const Expr& expr) { return VolatilityOf(expr) == Volatility::kVolatile; }

bool IsEquality(const Expr& term) {
  const auto* call = std::get_if<Call>(&term.node);
  return call != nullptr && call->function->name == "=" &&
         term.args[0].type.id == term.args[1].type.id && !IsVolatile(term);
}

const Expr& WithoutLosslessCasts(const Expr& expr) {
  const bool is_lossless =
      std::holds_alternative<Cast>(expr.node) && IsLosslessCast(expr.args[0].type.id, expr.type);
  return is_lossless ? WithoutLosslessCasts(expr.args[0]) : expr;
}

Terms ImpliedTerms(const Terms& terms) {
  if (terms.size() > kMaxTermsToInferFrom) return {};
  Terms candidates;
  Terms equalities;
  for (const Expr& term : terms) {
    std::ranges::move(CommonTerms(term), std::back_inserter(candidates));
    if (IsEquality(term) && !CanFail(term)) equalities.push_back(term);
  }
  for (const Expr& equality : equalities) {
    for (const size_t side : {0U, 1U}) {
      const Expr& value = equality.args[1 - side];
      if (!ReadsColumns(value)) SpreadValue(equality.args[side], value, equalities, candidates);
    }
    if (candidates.size() > kMaxTermsToInferFrom) break;
  }

  Terms implied;
  for (Expr& term : candidates) {
    if (!Contains(terms, term) && !Contains(implied, term)) implied.push_back(std::move(term));
  }
  return implied;
}

}  // namespace freshet
