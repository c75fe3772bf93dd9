#include "sql/optimizer/optimizer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/optimizer/passes.h"
#include "sql/optimizer/unique_key.h"
#include "sql/types/sql_error.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

constexpr uint32_t kMaxOperators = UINT16_MAX;

// Pruning comes first too, so that expressions which nothing reads do not hold back a rewrite.
Plan PlaceOperators(Plan plan) {
  plan = FoldPlanConstants(PruneColumns(std::move(plan)));
  plan = FoldPlanConstants(LiftProjections(std::move(plan)));
  return FoldPlanConstants(PushDownFilters(std::move(plan)));
}

Plan Tighten(Plan plan) { return MergeProjections(PruneColumns(std::move(plan))); }

// Needs the inputs to be marked.
bool IsAppendOnly(const Plan& plan) {
  if (const auto* scan = std::get_if<Scan>(&plan.node))
    return scan->layout.append_only || scan->layout.arrangement == Arrangement::kSource;
  if (const auto* aggregate = std::get_if<Aggregate>(&plan.node)) {
    // A group whose key has several forms may be taken back to show another.
    if (!aggregate->calls.empty() || std::ranges::any_of(plan.types, HasSeveralForms)) return false;
  }
  return std::ranges::all_of(plan.inputs, &Plan::append_only);
}

// Inputs get lower numbers than the node that reads them.
void NumberAndMark(Plan& plan, uint32_t& operators) {
  for (Plan& input : plan.inputs) NumberAndMark(input, operators);
  if (++operators > kMaxOperators) {
    throw SqlError(SqlState::kStatementTooComplex,
                   fmt::format("query needs more than {} operators", kMaxOperators));
  }
  plan.id = static_cast<OperatorId>(operators);
  plan.append_only = IsAppendOnly(plan);
}

Layout ChooseLayout(const Plan& plan) {
  Layout layout{.types = plan.types, .append_only = plan.append_only};
  if (std::optional<std::vector<uint32_t>> key = FindUniqueKey(plan)) {
    layout.arrangement = Arrangement::kKeyed;
    layout.key = std::move(*key);
  } else {
    layout.arrangement = plan.append_only ? Arrangement::kChunks : Arrangement::kHashed;
  }
  return layout;
}

}  // namespace

Plan OptimizeQuery(Plan plan) { return Tighten(UseKeyPrefixes(PlaceOperators(std::move(plan)))); }

void PlanView(Relation& relation) {
  if (!relation.plan) FRESHET_FAIL("{} has no query to plan", relation.name);
  Plan plan = Tighten(PlaceOperators(std::move(*relation.plan)));
  uint32_t operators = 0;
  NumberAndMark(plan, operators);
  relation.layout = ChooseLayout(plan);
  relation.plan = std::move(plan);
}

}  // namespace freshet
