#include "sql/binder/lateral_join.h"

#include <utility>

#include "sql/binder/columns.h"
#include "sql/binder/domain.h"
#include "sql/binder/lifted.h"
#include "sql/binder/outer_rows.h"
#include "sql/binder/plan_subqueries.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

// Whether it makes its rows from its arguments alone, and treats each of them by itself.
bool IsRowWise(const Plan& plan) {
  if (Is<Values>(plan)) return true;
  return (Is<Project>(plan) || Is<Filter>(plan) || Is<Unnest>(plan)) && IsRowWise(plan.inputs[0]);
}

// Such a plan needs no join: the left rows themselves can be its domain, duplicates and all.
Plan RunOnEachRow(Plan left, Dependent right, ExpansionBudget& expansion) {
  const uint32_t right_width = Width(right.plan);
  const Domain domain{kOuterRows, left.types, std::move(right.arguments)};
  Plan rows = RunForDomain(std::move(right.plan), domain, EmptyGroup::kKeep, expansion);
  std::vector<uint32_t> left_first;
  AppendRange(right_width, Width(rows), left_first);
  AppendRange(0, right_width, left_first);
  return MakeLet(domain.id, std::move(left), MakeSelection(std::move(rows), left_first));
}

const Plan& BelowProjections(const Plan& plan) {
  return Is<Project>(plan) ? BelowProjections(plan.inputs[0]) : plan;
}

bool IsPlainUnnest(const Plan& plan) {
  const Plan& below = BelowProjections(plan);
  return Is<Unnest>(below) && IsSingleRow(BelowProjections(below.inputs[0]));
}

// For such a plan: a row of NULLs where it has none, and a last column that is true in all others.
Plan PadEmptyUnnest(Plan plan) {
  const auto guarded = [](Plan rows, std::vector<Expr> exprs, uint32_t is_real) {
    for (Expr& expr : exprs) expr = MakeWhen(ColumnOf(rows, is_real), std::move(expr));
    exprs.push_back(ColumnOf(rows, is_real));
    return MakeProject(std::move(rows), std::move(exprs));
  };
  if (auto* project = std::get_if<Project>(&plan.node)) {
    const uint32_t is_real = Width(plan.inputs[0]);
    return guarded(PadEmptyUnnest(std::move(plan.inputs[0])), std::move(project->exprs), is_real);
  }
  Unnest unnest = std::get<Unnest>(plan.node);
  Plan input = std::move(plan.inputs[0]);
  const uint32_t is_real = Width(input);
  std::vector<Expr> has_elements;
  std::vector<Type> elements;
  for (const uint32_t array : unnest.arrays) {
    has_elements.push_back(MakeCall(">", MakeCall("cardinality", ColumnOf(input, array)),
                                    MakeConstant(Value::Of(TypeId::kInt32, int32_t{0}))));
    elements.push_back(plan.types[is_real + elements.size()]);
  }
  std::vector<Expr> inputs = ColumnsOf(input);
  inputs.push_back(MakeOr(std::move(has_elements)));
  inputs.push_back(MakeCountTo(MakeBigint(1)));  // Beside the arrays, it makes at least one row.

  std::vector<uint32_t> places;
  AppendRange(0, is_real, places);
  AppendRange(is_real + 2, is_real + 2 + static_cast<uint32_t>(elements.size()), places);
  unnest.arrays.push_back(is_real + 1);
  elements.emplace_back(TypeId::kInt64);
  const bool has_ordinality = unnest.ordinality;
  Plan rows =
      MakeUnnest(MakeProject(std::move(input), std::move(inputs)), std::move(unnest), elements);
  if (has_ordinality) places.push_back(Width(rows) - 1);
  std::vector<Expr> outputs;
  outputs.reserve(places.size());
  for (const uint32_t place : places) outputs.push_back(ColumnOf(rows, place));
  return guarded(std::move(rows), std::move(outputs), is_real);
}

}  // namespace

Plan PlanLateralJoin(JoinKind kind, Plan left, Dependent right, Expr condition,
                     BindContext& context) {
  ExpansionBudget& expansion = context.expansion;
  // As a join, it would keep every row, and its result would not be append-only.
  if (kind == JoinKind::kLeft && IsBoolConstant(condition, true) && IsPlainUnnest(right.plan)) {
    std::vector<uint32_t> columns;
    AppendRange(0, Width(right.plan), columns);
    right.plan = MakeSelection(PadEmptyUnnest(std::move(right.plan)), columns);
    kind = JoinKind::kInner;
  }
  if (kind == JoinKind::kInner && IsRowWise(right.plan)) {
    Plan rows = RunOnEachRow(std::move(left), std::move(right), expansion);
    return PlanFilter(std::move(rows), std::move(condition), context);
  }
  std::vector<Expr> columns = ColumnsOf(left);
  if (IsWholeAggregate(right.plan) &&
      (kind == JoinKind::kInner || IsBoolConstant(condition, true))) {
    for (Expr& value : JoinSingleRow(left, std::move(right), expansion)) {
      columns.push_back(std::move(value));
    }
    return PlanFilter(MakeProject(std::move(left), std::move(columns)), std::move(condition),
                      context);
  }

  right.computes_outputs = !IsBoolConstant(condition, true);
  DependentJoin join(left, std::move(right), EmptyGroup::kKeep, expansion);
  Decorrelated& inner = join.inner();
  std::vector<Expr> matched = columns;
  for (const Expr& output : inner.outputs) matched.push_back(join.OverPairs(output));
  Expr matches = MakeAnd({join.OverPairs(MakeAnd(std::move(inner.terms))),
                          expansion.Copy(SubstituteInputColumns(std::move(condition), matched))});
  if (kind == JoinKind::kLeft) join.PadOutputs();
  for (const Expr& output : inner.outputs) columns.push_back(join.OverPairs(output));
  left = PlanJoin(kind, std::move(left), std::move(inner.plan), std::move(matches), context);
  std::move(join).Finish();
  return MakeProject(std::move(left), std::move(columns));
}

}  // namespace freshet
