#include "sql/binder/correlation.h"

#include <algorithm>
#include <map>
#include <utility>

#include "sql/binder/columns.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

void CollectOuterColumns(const Expr& expr, std::map<uint32_t, Expr>& found) {
  if (std::holds_alternative<OuterColumn>(expr.node)) found.emplace(OuterIndex(expr), expr);
  for (const Expr& arg : expr.args) CollectOuterColumns(arg, found);
}

bool CanFailBesidesOverflow(const Expr& expr) {
  if (std::ranges::any_of(expr.args, CanFailBesidesOverflow)) return true;
  if (const auto* call = std::get_if<Call>(&expr.node)) {
    const std::string& name = call->function->name;
    if (name == "+" || name == "-" || name == "*") return false;
  }
  Expr alone{expr.node, expr.type};
  alone.args.reserve(expr.args.size());
  for (const Expr& arg : expr.args) {
    alone.args.push_back(arg.args.empty() ? arg : MakeColumn(0, arg.type));
  }
  return CanFail(alone);
}

}  // namespace

Expr OrEmptyGroup(const AggregateCall& call, Expr result) {
  if (call.kind == AggregateKind::kExists) {
    return MakeForm(Form::kCoalesce, {std::move(result), MakeBool(false)});
  }
  if (call.kind != AggregateKind::kCountRows && call.kind != AggregateKind::kCount) return result;
  return MakeForm(Form::kCoalesce, {std::move(result), MakeBigint(0)});
}

bool HasOuterColumns(const Expr& expr) {
  return std::holds_alternative<OuterColumn>(expr.node) ||
         std::ranges::any_of(expr.args, HasOuterColumns);
}

bool NodeHasOuterColumns(const Plan& plan) {
  return std::ranges::any_of(ExpressionsOf(plan),
                             [](const Expr* expr) { return HasOuterColumns(*expr); });
}

bool IsCorrelated(const Plan& plan) {
  return NodeHasOuterColumns(plan) || std::ranges::any_of(plan.inputs, IsCorrelated);
}

std::vector<Expr> OuterColumnsRead(const Plan& plan) {
  std::map<uint32_t, Expr> found;
  ForEachNode(plan, [&found](const Plan& node) {
    for (const Expr* expr : ExpressionsOf(node)) CollectOuterColumns(*expr, found);
  });
  std::vector<Expr> columns;
  columns.reserve(found.size());
  for (auto& [index, column] : found) columns.push_back(std::move(column));
  return columns;
}

uint32_t OuterIndex(const Expr& outer_column) {
  return std::get<OuterColumn>(outer_column.node).index;
}

Expr SubstituteOuterColumns(Expr expr, std::span<const Expr> values) {
  if (std::holds_alternative<OuterColumn>(expr.node)) return values[OuterIndex(expr)];
  for (Expr& arg : expr.args) arg = SubstituteOuterColumns(std::move(arg), values);
  return expr;
}

void SubstituteOuterColumns(Plan& plan, std::span<const Expr> values) {
  ForEachNode(plan, [values](Plan& node) {
    for (Expr* expr : ExpressionsOf(node)) *expr = SubstituteOuterColumns(std::move(*expr), values);
  });
}

bool MayFail(const Expr& expr) { return CanFail(expr) && CanFail(FoldConstants(expr)); }

bool NodeMayFail(const Plan& plan) {
  return std::ranges::any_of(ExpressionsOf(plan), [](const Expr* expr) { return MayFail(*expr); });
}

bool MayFail(const Plan& plan) {
  return NodeMayFail(plan) ||
         std::ranges::any_of(plan.inputs, [](const Plan& input) { return MayFail(input); });
}

bool MayFailBesidesOverflow(const Expr& expr) {
  return CanFail(expr) && CanFailBesidesOverflow(FoldConstants(expr));
}

bool MayFailBesidesOverflow(const Plan& plan) {
  const auto expr_may_fail = [](const Expr* expr) { return MayFailBesidesOverflow(*expr); };
  const auto input_may_fail = [](const Plan& input) { return MayFailBesidesOverflow(input); };
  return std::ranges::any_of(ExpressionsOf(plan), expr_may_fail) ||
         std::ranges::any_of(plan.inputs, input_may_fail);
}

bool MayBeJoinKey(const Expr& term) {
  return IsEqualityTerm(term) && std::ranges::all_of(term.args, ReadsColumns);
}

std::vector<Expr> GuardFailingTerms(std::vector<Expr> terms, ExpansionBudget& expansion) {
  std::ranges::stable_partition(terms, [](const Expr& term) { return !MayFail(term); });
  std::vector<Expr> correlated;
  for (Expr& term : terms) {
    if (HasOuterColumns(term)) {
      if (VolatilityOf(term) != Volatility::kVolatile) correlated.push_back(term);
    } else if (!correlated.empty() && MayFail(term) && !MayBeJoinKey(term)) {
      term = MakeWhen(expansion.Copy(MakeAnd(correlated)), std::move(term));
    }
  }
  return terms;
}

bool IsEqualityTerm(const Expr& term) {
  const auto* call = std::get_if<Call>(&term.node);
  return call != nullptr ? call->function->name == "=" : IsForm(term, Form::kNotDistinct);
}

}  // namespace freshet
