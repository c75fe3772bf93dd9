#include "sql/optimizer/expire_state.h"

#include <algorithm>
#include <utility>

#include "sql/plan/build.h"
#include "sql/plan/column_range.h"
#include "sql/plan/expressions.h"
#include "sql/plan/percentiles.h"
#include "sql/plan/state.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

struct ExpiringKey {
  uint32_t place;
  FrontierId frontier;
  bool is_window_end;
};

std::optional<ExpiringKey> KeyAt(uint32_t place, std::span<std::vector<uint32_t>* const> keys,
                                 std::span<const TimeColumns> inputs, FrontierTable& frontiers) {
  std::optional<ExpiringKey> key;
  for (size_t side = 0; side < keys.size(); ++side) {
    if (place >= keys[side]->size()) return std::nullopt;
    const TimeColumn* time = FindTime(inputs[side], (*keys[side])[place]);
    if (time == nullptr || time->may_be_behind()) return std::nullopt;
    const FrontierId own = frontiers.Of(*time);
    key = {place, key ? frontiers.Least(key->frontier, own) : own,
           time->role == TimeRole::kWindowEnd};
  }
  return key;
}

// A window's end expires no later than its other columns.
uint32_t BestKey(std::span<std::vector<uint32_t>* const> keys, std::span<const TimeColumns> inputs,
                 FrontierTable& frontiers) {
  std::optional<uint32_t> best;
  for (uint32_t place = 0; !keys.empty() && place < keys[0]->size(); ++place) {
    const std::optional<ExpiringKey> key = KeyAt(place, keys, inputs, frontiers);
    if (key && key->is_window_end) return place;
    if (key && !best) best = place;
  }
  return best.value_or(0);
}

void SwapWithFirstKey(Plan& plan, uint32_t place) {
  for (std::vector<uint32_t>* keys : StateKeysOf(plan)) std::swap(keys->front(), (*keys)[place]);
  std::vector<uint32_t> swapped = ColumnRange(std::max(Width(plan), place + 1));
  std::swap(swapped[0], swapped[place]);
  if (auto* join = std::get_if<Join>(&plan.node)) {
    for (uint32_t& key : join->null_safe_keys) key = key <= place ? swapped[key] : key;
  }
  if (!Is<Aggregate>(plan)) return;
  std::swap(plan.types[0], plan.types[place]);
  plan = MakeSelection(std::move(plan), swapped);
}

}  // namespace

Plan PutTimeKeysFirst(Plan plan, FrontierTable& frontiers) {
  TimeTracer tracer(frontiers);
  tracer.Walk(plan, [&](Plan& node, std::span<const TimeColumns> inputs) {
    TimeColumns times = tracer.Trace(node, inputs);
    if (const uint32_t place = BestKey(StateKeysOf(node), inputs, frontiers); place > 0)
      SwapWithFirstKey(node, place);
    return times;
  });
  return plan;
}

void ExpireState(Plan& plan, FrontierTable& frontiers) {
  TimeTracer tracer(frontiers);
  tracer.Walk(plan, [&](Plan& node, std::span<const TimeColumns> inputs) {
    if (const std::optional<ExpiringKey> key = KeyAt(0, StateKeysOf(node), inputs, frontiers))
      node.expiry = frontiers.Use(key->frontier);
    return tracer.Trace(node, inputs);
  });
}

bool ForgetIdleKeys(Plan& plan, FrontierTable& frontiers) {
  bool has_recursion = false;
  ForEachNode(plan, [&](const Plan& node) { has_recursion = has_recursion || Is<Fixpoint>(node); });
  if (has_recursion)
    throw SqlError(SqlState::kFeatureNotSupported, "state_ttl is not supported with recursion");
  bool may_repeat = false;
  const Plan* has_percentiles = nullptr;
  ForEachNode(plan, [&](Plan& node) {
    if (PicksPercentiles(node)) has_percentiles = node.inputs.data();
    if (&node == has_percentiles) return;
    const std::vector<std::vector<uint32_t>*> keys = StateKeysOf(node);
    const auto* top = std::get_if<TopN>(&node.node);
    if (keys.empty() || (keys[0]->empty() && !Is<Join>(node)) || node.expiry || Is<Window>(node) ||
        (top != nullptr && (top->offset || !top->count)) ||
        std::ranges::none_of(node.inputs, &Plan::append_only))
      return;
    node.forgets_idle_keys = true;
    may_repeat = may_repeat || !ForgetsResults(node);
    frontiers.Use(frontiers.Clock());
  });
  return may_repeat;
}

}  // namespace freshet
