#include "sql/optimizer/optimizer.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/optimizer/avoid_arrays.h"
#include "sql/optimizer/expire_state.h"
#include "sql/optimizer/passes.h"
#include "sql/optimizer/plan_time.h"
#include "sql/optimizer/record_plans.h"
#include "sql/optimizer/resolve_time_joins.h"
#include "sql/optimizer/reverse_windows.h"
#include "sql/optimizer/stamps.h"
#include "sql/optimizer/terms.h"
#include "sql/optimizer/unique_key.h"
#include "sql/optimizer/window_groups.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"
#include "sql/plan/time_nodes.h"
#include "sql/types/session_zone.h"
#include "sql/types/sql_error.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

constexpr uint32_t kMaxOperators = UINT16_MAX;

// Pruning comes first too, so that expressions which nothing reads do not hold back a rewrite.
Plan PlaceOperators(Plan plan, const StoredBytes& stored_bytes) {
  plan = FoldPlanConstants(PruneColumns(HoistLets(std::move(plan))));
  plan = FoldPlanConstants(LiftProjections(std::move(plan)));
  return FindTopN(FoldPlanConstants(PushDownFilters(std::move(plan), stored_bytes)));
}

Plan Tighten(Plan plan) { return MergeProjections(PruneColumns(std::move(plan))); }

// Needs the inputs to be marked.
bool IsAppendOnly(const Plan& plan, const std::set<SharedId>& append_only) {
  if (const auto* get = std::get_if<Get>(&plan.node)) return append_only.contains(get->id);
  if (Is<Let>(plan)) return plan.inputs.back().append_only;
  if (const auto* timed = std::get_if<Timed>(&plan.node)) return IsAppendOnly(**timed, plan.inputs);
  if (Is<Window>(plan) || Is<TopN>(plan) || Is<Fixpoint>(plan)) return false;
  if (const auto* join = std::get_if<Join>(&plan.node)) {
    // The others take back what they said of a row when its first match comes.
    if (join->kind != JoinKind::kInner && join->kind != JoinKind::kSemi) return false;
  }
  if (const auto* scan = std::get_if<Scan>(&plan.node))
    return scan->layout.append_only || scan->layout.arrangement == Arrangement::kSource;
  if (const auto* aggregate = std::get_if<Aggregate>(&plan.node)) {
    // A group whose key has several forms may be taken back to show another.
    if (!aggregate->calls.empty() || std::ranges::any_of(plan.types, HasSeveralForms)) return false;
  }
  return std::ranges::all_of(plan.inputs, &Plan::append_only);
}

// Inputs get lower numbers than the node that reads them.
void NumberAndMark(Plan& plan, uint32_t& operators, std::set<SharedId>& append_only) {
  const auto* let = std::get_if<Let>(&plan.node);
  for (size_t i = 0; i < plan.inputs.size(); ++i) {
    NumberAndMark(plan.inputs[i], operators, append_only);
    if (let != nullptr && i < let->ids.size() && plan.inputs[i].append_only)
      append_only.insert(let->ids[i]);
  }
  if (++operators > kMaxOperators) {
    throw SqlError(SqlState::kStatementTooComplex,
                   fmt::format("query needs more than {} operators", kMaxOperators));
  }
  plan.id = static_cast<OperatorId>(operators);
  plan.append_only = IsAppendOnly(plan, append_only);
}

// A random value could not be drawn again to take its row back.
void CheckRandomValues(const Plan& plan) {
  ForEachNode(plan, [](const Plan& node) {
    if (node.append_only && (Is<Project>(node) || Is<Filter>(node) || Is<Values>(node))) return;
    for (const Expr* expr : ExpressionsOf(node)) {
      if (!IsVolatile(*expr)) continue;
      throw SqlError(SqlState::kFeatureNotSupported, "a random value is not supported here")
          .WithHint("Select it as a column of rows that are only appended, and use that column.");
    }
  });
}

void NumberAndMark(Plan& plan) {
  uint32_t operators = 0;
  std::set<SharedId> append_only;
  NumberAndMark(plan, operators, append_only);
}

Layout ChooseLayout(const Plan& plan, uint32_t width, std::optional<std::vector<uint32_t>> key) {
  Layout layout{.types = {plan.types.begin(), plan.types.begin() + width},
                .append_only = plan.append_only};
  if (key) {
    layout.arrangement = Arrangement::kKeyed;
    layout.key = std::move(*key);
  } else {
    layout.arrangement = plan.append_only ? Arrangement::kChunks : Arrangement::kHashed;
  }
  return layout;
}

void PlanOverRecords(Relation& relation) {
  Plan& plan = relation.plan.value();
  ForEachNode(plan, [](Plan& node) {
    for (Expr* expr : ExpressionsOf(node)) *expr = FoldConstants(std::move(*expr));
  });
  NumberAndMark(plan);
  relation.layout = ChooseLayout(plan, Width(plan), KeyOfLatestRows(plan));
  relation.timing.timeline = TimelineForHorizon(plan);
}

}  // namespace

Plan OptimizeQuery(Plan plan, const Catalog* catalog) {
  plan = ResolveTimeJoins(std::move(plan), /*runs_once=*/true);
  plan = SliceWindows(PlaceOperators(std::move(plan), {}), /*needs_both_bounds=*/false);
  return UseKeysInJoins(Tighten(UseKeys(std::move(plan), catalog)), catalog);
}

void PlanView(Relation& relation, const StoredBytes& stored_bytes) {
  if (!relation.plan) FRESHET_FAIL("{} has no query to plan", relation.name);
  const ZoneScope utc;
  if (ReadsRecords(*relation.plan)) return PlanOverRecords(relation);
  const uint32_t width = Width(*relation.plan);
  Plan plan = ResolveStampCalls(ResolveTimeJoins(std::move(*relation.plan), /*runs_once=*/false));
  plan = Tighten(FindClockFilters(LowerOrdering(PlaceOperators(std::move(plan), stored_bytes))));
  FrontierTable frontiers;
  TimeColumns times;
  const bool has_time = DependsOnTime(plan) || relation.timing.emission == Emission::kOnClose;
  if (has_time) {
    NumberAndMark(plan);
    const bool needs_both_bounds = relation.timing.emission == Emission::kTimeOperatorsOnClose;
    plan = Tighten(SliceWindows(GroupSessions(std::move(plan)), needs_both_bounds));
    times = PlanTime(plan, relation, frontiers);
  }
  // The key is plain to see only before an outer join has become a union.
  const std::vector<uint32_t>& wanted = relation.feed.key;
  std::optional<std::vector<uint32_t>> key =
      !wanted.empty() && IsUniqueKey(plan, wanted) ? wanted : FindUniqueKey(plan);
  plan = Tighten(HoistLets(LowerJoinConditions(std::move(plan))));
  CheckRecursion(plan);
  if (has_time) plan = Tighten(PutTimeKeysFirst(std::move(plan), frontiers));
  plan = ReverseWindows(RepeatByWeight(SinkPercentiles(std::move(plan))));
  if (has_time) ExpireState(plan, frontiers);
  NumberAndMark(plan);
  CheckRandomValues(plan);
  if (relation.timing.emission == Emission::kOnClose && !plan.append_only)
    throw CannotEmitOnClose("Its rows can change even after the watermark has passed them.");
  const bool may_repeat = relation.timing.state_ttl_ms > 0 && ForgetIdleKeys(plan, frontiers);
  // Retention drops whole chunks.
  if ((may_repeat && relation.kind != RelationKind::kSink) || relation.timing.retention_ms > 0)
    key.reset();
  relation.layout = ChooseLayout(plan, width, std::move(key));
  relation.layout.times = std::move(times);
  relation.timing.timeline = std::move(frontiers).Finish();
  relation.plan = std::move(plan);
}

}  // namespace freshet
