#include <algorithm>
#include <utility>

#include "sql/optimizer/inlining.h"
#include "sql/optimizer/passes.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

bool IsColumn(const Expr& expr) { return std::holds_alternative<ColumnRef>(expr.node); }

bool IsIdentity(const Plan& plan) {
  const auto* project = std::get_if<Project>(&plan.node);
  return project != nullptr && project->exprs == ColumnsOf(plan.inputs[0]);
}

// An Aggregate names its columns, so it needs no Project that only picks them.
void AbsorbSelection(Aggregate& aggregate, Plan& input) {
  const auto* project = std::get_if<Project>(&input.node);
  if (project == nullptr || !std::ranges::all_of(project->exprs, IsColumn)) return;
  const auto origin = [project](uint32_t column) {
    return std::get<ColumnRef>(project->exprs[column].node).index;
  };
  for (uint32_t& key : aggregate.keys) key = origin(key);
  for (AggregateCall& call : aggregate.calls) {
    for (uint32_t* column : ColumnsNamed(call)) *column = origin(*column);
  }
  Plan below = std::move(input.inputs[0]);
  input = std::move(below);
}

}  // namespace

Plan MergeProjections(Plan plan) {
  for (Plan& input : plan.inputs) input = MergeProjections(std::move(input));
  if (auto* aggregate = std::get_if<Aggregate>(&plan.node))
    AbsorbSelection(*aggregate, plan.inputs[0]);
  plan = InlineInputProject(std::move(plan));
  if (IsIdentity(plan)) return std::move(plan.inputs[0]);
  return plan;
}

}  // namespace freshet
