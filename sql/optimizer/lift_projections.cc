#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/optimizer/inlining.h"
#include "sql/optimizer/passes.h"
#include "sql/optimizer/terms.h"
#include "sql/optimizer/time_columns.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"

namespace freshet {
namespace {

// Removes the Project at the top of `plan`, and returns its expressions.
std::vector<Expr> PeelProject(Plan& plan) {
  Plan project = std::move(plan);
  plan = std::move(project.inputs[0]);
  return std::move(std::get<Project>(project.node).exprs);
}

// Swaps a Filter or Limit with the Project beneath it.
Plan LiftAbove(Plan plan) {
  std::vector<Expr> exprs = PeelProject(plan.inputs[0]);
  plan.types = plan.inputs[0].types;
  if (auto* filter = std::get_if<Filter>(&plan.node))
    filter->predicate = SubstituteColumns(std::move(filter->predicate), exprs);
  return MakeProject(std::move(plan), std::move(exprs));
}

bool CanLiftAbove(const Plan& plan) {
  if (!(Is<Filter>(plan) || Is<Limit>(plan)) || !Is<Project>(plan.inputs[0])) return false;
  if (const auto* limit = std::get_if<Limit>(&plan.node)) return limit->locking.empty();
  return CanInline({&std::get<Filter>(plan.node).predicate, 1},
                   std::get<Project>(plan.inputs[0].node).exprs);
}

bool IsFilteredJoin(const Plan& plan) {
  return Is<Join>(plan) || (Is<Filter>(plan) && IsFilteredJoin(plan.inputs[0]));
}

// Any other Project stays beneath the join, where it runs once a row and may shrink what is stored.
bool ShouldLiftAboveJoin(const Plan& input) {
  const auto* project = std::get_if<Project>(&input.node);
  const auto is_volatile = [](const Expr& expr) { return IsVolatile(expr); };
  if (project == nullptr || std::ranges::any_of(project->exprs, is_volatile)) return false;
  // Above the join, a window's bounds would be made of an ordinary timestamp.
  if (std::ranges::any_of(project->exprs, CarriesTime)) return false;
  return IsFilteredJoin(input.inputs[0]) || std::ranges::any_of(project->exprs, CanFail);
}

Plan LiftAboveCrossJoin(Plan join) {
  if (std::ranges::none_of(join.inputs, ShouldLiftAboveJoin)) return join;
  std::vector<Expr> lifted;
  uint32_t offset = 0;
  for (Plan& input : join.inputs) {
    std::vector<Expr> exprs = ShouldLiftAboveJoin(input) ? PeelProject(input) : ColumnsOf(input);
    const std::vector<uint32_t> places = ColumnRange(Width(input), offset);
    for (Expr& expr : exprs) lifted.push_back(RemapColumns(std::move(expr), places));
    offset += Width(input);
  }
  return MakeProject(MakeJoin(std::move(join.inputs[0]), std::move(join.inputs[1])),
                     std::move(lifted));
}

}  // namespace

Plan LiftProjections(Plan plan) {
  for (Plan& input : plan.inputs) input = LiftProjections(std::move(input));
  if (IsCrossJoin(plan)) return LiftAboveCrossJoin(std::move(plan));
  if (CanLiftAbove(plan)) return LiftAbove(std::move(plan));
  return InlineInputProject(std::move(plan));
}

}  // namespace freshet
