#include <utility>

#include "sql/expr/analyze.h"
#include "sql/optimizer/passes.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"

namespace freshet {

Plan FoldPlanConstants(Plan plan) {
  for (Plan& input : plan.inputs) input = FoldPlanConstants(std::move(input));
  for (Expr* expr : ExpressionsOf(plan)) {
    if (!std::holds_alternative<Constant>(expr->node)) *expr = FoldConstants(std::move(*expr));
  }

  const auto* filter = std::get_if<Filter>(&plan.node);
  if (filter == nullptr || !std::holds_alternative<Constant>(filter->predicate.node)) return plan;
  if (IsBoolConstant(filter->predicate, true)) return std::move(plan.inputs[0]);
  return MakeValues(std::move(plan.types), {});
}

}  // namespace freshet
