#include "sql/binder/tree_limits.h"

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "sql/parser/errors.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

struct ExprSize {
  size_t nodes = 0;
  size_t depth = 0;  // Of a leaf, 0.
};

ExprSize Measure(const Expr& expr) {
  ExprSize size{.nodes = 1};
  for (const Expr& arg : expr.args) {
    const ExprSize below = Measure(arg);
    size.nodes += below.nodes;
    size.depth = std::max(size.depth, below.depth + 1);
  }
  return size;
}

struct PlanSize {
  size_t nodes = 1;
  size_t depth = 0;
  size_t inlined_depth = 0;
  size_t expansion = 1;
};

using SharedSizes = std::map<SharedId, std::vector<PlanSize>>;  // The innermost meaning is last.

// A Get is as deep as what it reads, which the optimizer may put in its place.
PlanSize Measure(const Plan& plan, SharedSizes& shared) {
  PlanSize size;
  if (const auto* get = std::get_if<Get>(&plan.node); get != nullptr && !shared[get->id].empty()) {
    size.depth = shared[get->id].back().depth + 1;
    size.inlined_depth = shared[get->id].back().inlined_depth;
  }
  const auto* let = std::get_if<Let>(&plan.node);
  const std::span<const SharedId> ids = let != nullptr ? let->ids : std::span<const SharedId>();
  for (size_t i = 0; i < plan.inputs.size(); ++i) {
    const PlanSize below = Measure(plan.inputs[i], shared);
    if (i < ids.size()) shared[ids[i]].push_back(below);
    size.nodes += below.nodes;
    size.depth = std::max(size.depth, below.depth + 1);
    size.inlined_depth = std::max(size.inlined_depth, below.inlined_depth);
    size.expansion += below.expansion;
  }
  for (const SharedId id : ids) shared[id].pop_back();

  size_t deepest = 0;
  for (const Expr* expr : ExpressionsOf(plan)) {
    const ExprSize own = Measure(*expr);
    deepest = std::max(deepest, own.depth);
    size.expansion += own.nodes;
  }
  size.inlined_depth += deepest;
  size.expansion += plan.types.size();
  return size;
}

PlanSize Measure(const Plan& plan) {
  SharedSizes shared;
  return Measure(plan, shared);
}

}  // namespace

void CheckPlanLimits(const Plan& plan) {
  const PlanSize size = Measure(plan);
  if (size.nodes > kMaxPlanNodes) throw TooComplex(kMaxPlanNodes, "operators in its plan");
  if (size.depth > kMaxPlanDepth) throw TooComplex(kMaxPlanDepth, "levels in its plan");
  if (size.inlined_depth > kMaxInlinedDepth) {
    throw TooComplex(kMaxInlinedDepth, "levels of expressions, with those of its subqueries");
  }
}

void ExpansionBudget::Spend(size_t nodes) {
  spent_ += nodes;
  if (spent_ > kMaxExpansion) {
    throw TooComplex(kMaxExpansion, "nodes from expanding views, WITH queries and reused operands");
  }
}

Expr ExpansionBudget::Copy(const Expr& expr) {
  Spend(Measure(expr).nodes);
  return expr;
}

Plan ExpansionBudget::Copy(const Plan& plan) {
  Spend(Measure(plan).expansion);
  return plan;
}

}  // namespace freshet
