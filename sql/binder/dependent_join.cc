#include "sql/binder/dependent_join.h"

#include <algorithm>
#include <ranges>

#include "sql/binder/columns.h"
#include "sql/binder/domain.h"
#include "sql/binder/outer_rows.h"
#include "sql/binder/pull_up.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

bool AnyMayFail(std::span<const Expr> exprs) {
  return std::ranges::any_of(exprs, [](const Expr& expr) { return MayFail(expr); });
}

// Removes the Projects at the top of `plan`, and gives its former columns over what is left.
std::vector<Expr> PeelProjects(Plan& plan, ExpansionBudget& expansion) {
  std::vector<Expr> outputs = ColumnsOf(plan);
  while (const auto* project = std::get_if<Project>(&plan.node)) {
    for (Expr& output : outputs) {
      output = expansion.Copy(SubstituteColumns(std::move(output), project->exprs));
    }
    plan = Plan(std::move(plan.inputs[0]));
  }
  return outputs;
}

bool KeepsEmptiness(const Plan& plan) {
  if (const auto* aggregate = std::get_if<Aggregate>(&plan.node)) return !aggregate->keys.empty();
  if (const auto* limit = std::get_if<Limit>(&plan.node)) {
    return limit->locking.empty() && !limit->offset && limit->count &&
           FoldConstants(*limit->count) == MakeBigint(1);
  }
  return Is<Project>(plan) || Is<Sort>(plan) || Is<Window>(plan);
}

// A strict comparison with the result would make its join an inner one, and the result a key that
// is computed for every group. NULLIF with NULL changes no value, but is not strict.
Expr KeepAboveJoin(Expr result) {
  if (!IsComparable(result.type) || !MayFailBesidesOverflow(result)) return result;
  Expr null = MakeNull(result.type);
  return MakeForm(Form::kNullIf, {std::move(result), std::move(null)});
}

// A domain makes a view store the subquery's input, which is too much to pay for an overflow.
bool MustWaitForRows(const Dependent& dependent) {
  return dependent.waits_for_rows && !IsCorrelated(dependent.plan) &&
         MayFailBesidesOverflow(dependent.plan);
}

}  // namespace

DependentJoin::DependentJoin(Plan& rows, Dependent dependent, EmptyGroup empty_group,
                             ExpansionBudget& expansion)
    : rows_(rows), arguments_(std::exchange(dependent.arguments, {})), expansion_(expansion) {
  ComputeArguments(dependent.guard);
  if (!dependent.guard && MustWaitForRows(dependent)) dependent.guard = MakeBool(true);
  const bool guards_failures = dependent.guard && MayFail(dependent.plan);
  if (!guards_failures && !IsCorrelated(dependent.plan)) {
    inner_.outputs = ColumnsOf(dependent.plan);
    inner_.plan = std::move(dependent.plan);
    return;
  }
  std::optional<Decorrelated> pulled = PullUpCorrelation(dependent.plan, empty_group, expansion);
  if (pulled && !(dependent.computes_outputs && AnyMayFail(pulled->outputs)) &&
      !(guards_failures && (MayFail(pulled->plan) || AnyMayFail(pulled->terms)))) {
    inner_ = std::move(*pulled);
  } else {
    UseDomain(std::move(dependent), guards_failures, empty_group);
  }
}

// Each is then computed once, and may be copied freely.
void DependentJoin::ComputeArguments(const std::optional<Expr>& guard) {
  std::vector<Expr> columns = ColumnsOf(rows_);
  for (Expr& argument : arguments_) {
    if (argument.args.empty() && !std::holds_alternative<Call>(argument.node)) continue;
    if (guard && MayFail(argument)) argument = MakeWhen(expansion_.Copy(*guard), argument);
    Expr column = MakeColumn(static_cast<uint32_t>(columns.size()), argument.type);
    columns.push_back(std::exchange(argument, std::move(column)));
  }
  if (columns.size() > Width(rows_)) rows_ = MakeProject(std::move(rows_), std::move(columns));
}

void DependentJoin::UseDomain(Dependent dependent, bool guards_failures, EmptyGroup empty_group) {
  Domain domain{.arguments = arguments_};
  std::vector<Expr> members;  // Of the subquery, and reading only OuterColumns.
  std::vector<uint32_t> keys;
  for (const Expr& column : OuterColumnsRead(dependent.plan)) {
    domain.arguments[OuterIndex(column)] =
        MakeColumn(static_cast<uint32_t>(members.size()), column.type);
    members.push_back(column);
    if (HasSeveralForms(column.type)) members.push_back(ExactForm(column));
    keys.push_back(static_cast<uint32_t>(members.size()) - 1);
  }
  if (members.empty()) {
    members.push_back(MakeBool(true));
    domain.guards_failures = true;
  }

  Share(kOuterRows, rows_);
  Plan distinct = guards_failures ? MakeFilter(rows_, std::move(*dependent.guard)) : rows_;
  std::vector<Expr> values;
  values.reserve(members.size());
  for (const Expr& member : members) values.push_back(SubstituteOuterColumns(member, arguments_));
  distinct = MakeDistinct(MakeProject(std::move(distinct), std::move(values)));
  Share(NewSharedId(), distinct);
  domain.id = shared_.back().first;
  domain.types = distinct.types;

  const uint32_t width = Width(dependent.plan);
  inner_.plan = RunForDomain(std::move(dependent.plan), domain, empty_group, expansion_);
  for (uint32_t i = 0; i < width; ++i) inner_.outputs.push_back(ColumnOf(inner_.plan, i));
  for (const uint32_t key : keys) {
    inner_.terms.push_back(
        MakeForm(Form::kNotDistinct, {members[key], ColumnOf(inner_.plan, width + key)}));
  }
}

void DependentJoin::Share(SharedId id, Plan& plan) {
  Plan get = MakeGet(id, plan.types);
  shared_.emplace_back(id, std::exchange(plan, std::move(get)));
}

void DependentJoin::ShareInner() { Share(NewSharedId(), inner_.plan); }

Expr DependentJoin::OverPairs(Expr expr) const {
  return SubstituteOuterColumns(ShiftColumns(std::move(expr), Width(rows_)), arguments_);
}

Expr DependentJoin::Mark(Plan right, Expr condition) {
  std::vector<Expr> terms = inner_.terms;
  if (!IsBoolConstant(condition, true)) terms.push_back(std::move(condition));
  Expr matches = OverPairs(MakeAnd(std::move(terms)));
  rows_ = MakeJoin(JoinKind::kMark, std::move(rows_), std::move(right), std::move(matches));
  return ColumnOf(rows_, Width(rows_) - 1);
}

void DependentJoin::PadOutputs() {
  std::optional<Expr> is_present;
  for (Expr& output : inner_.outputs) {
    if (std::holds_alternative<ColumnRef>(output.node)) continue;
    if (!is_present) is_present = ProvideValue(inner_.plan, MakeBool(true));
    output = MakeWhen(*is_present, std::move(output));
  }
}

void DependentJoin::Finish() && {
  expansion_.Spend(Width(rows_));
  for (auto& [id, plan] : shared_ | std::views::reverse) {
    rows_ = MakeLet(id, std::move(plan), std::move(rows_));
  }
}

Expr JoinExists(Plan& rows, Dependent dependent, ExpansionBudget& expansion) {
  while (KeepsEmptiness(dependent.plan)) dependent.plan = Plan(std::move(dependent.plan.inputs[0]));
  DependentJoin join(rows, std::move(dependent), EmptyGroup::kKeep, expansion);
  Expr mark = join.Mark(std::move(join.inner().plan), MakeBool(true));
  std::move(join).Finish();
  return mark;
}

// What is computed from an aggregate runs on the outer rows. That spares the subquery a row for
// each empty group, and lets an expression fail only where its value is used.
std::vector<Expr> JoinSingleRow(Plan& rows, Dependent dependent, ExpansionBudget& expansion) {
  const bool is_aggregate = IsWholeAggregate(dependent.plan);
  std::vector<Expr> results =
      is_aggregate ? PeelProjects(dependent.plan, expansion) : ColumnsOf(dependent.plan);
  std::vector<AggregateCall> calls;
  if (is_aggregate) calls = std::get<Aggregate>(dependent.plan.node).calls;

  DependentJoin join(rows, std::move(dependent),
                     is_aggregate ? EmptyGroup::kMayOmit : EmptyGroup::kKeep, expansion);
  join.PadOutputs();
  Decorrelated& inner = join.inner();
  for (size_t i = 0; i < calls.size(); ++i) {
    inner.outputs[i] = OrEmptyGroup(calls[i], std::move(inner.outputs[i]));
  }
  for (Expr& result : results) {
    result = join.OverPairs(SubstituteColumns(KeepAboveJoin(std::move(result)), inner.outputs));
  }
  Expr matches = join.OverPairs(MakeAnd(std::move(inner.terms)));
  rows = MakeJoin(JoinKind::kLeft, std::move(rows), std::move(inner.plan), std::move(matches));
  std::move(join).Finish();
  return results;
}

bool IsWholeAggregate(const Plan& plan) {
  if (const auto* project = std::get_if<Project>(&plan.node)) {
    return std::ranges::none_of(
               project->exprs,
               [](const Expr& expr) { return VolatilityOf(expr) == Volatility::kVolatile; }) &&
           IsWholeAggregate(plan.inputs[0]);
  }
  const auto* aggregate = std::get_if<Aggregate>(&plan.node);
  return aggregate != nullptr && aggregate->keys.empty();
}

}  // namespace freshet
