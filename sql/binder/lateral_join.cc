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

}  // namespace

Plan PlanLateralJoin(JoinKind kind, Plan left, Dependent right, Expr condition,
                     BindContext& context) {
  ExpansionBudget& expansion = context.expansion;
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
