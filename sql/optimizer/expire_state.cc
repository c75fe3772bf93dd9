#include "sql/optimizer/expire_state.h"

#include <algorithm>
#include <utility>

#include "sql/plan/build.h"
#include "sql/plan/column_range.h"

namespace freshet {
namespace {

// A list for each input, or none.
std::vector<std::vector<uint32_t>*> StateKeysOf(Plan& plan) {
  if (auto* aggregate = std::get_if<Aggregate>(&plan.node)) return {&aggregate->keys};
  if (auto* join = std::get_if<Join>(&plan.node)) return {&join->left_keys, &join->right_keys};
  if (auto* top = std::get_if<TopN>(&plan.node)) return {&top->partition};
  if (auto* window = std::get_if<Window>(&plan.node)) return {&window->partition};
  return {};
}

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

}  // namespace freshet
