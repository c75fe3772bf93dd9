#include "sql/plan/state.h"

#include <algorithm>

#include "sql/plan/explain_time.h"

namespace freshet {
namespace {

bool KeepsAnyValues(const Plan& aggregate) {
  return std::ranges::any_of(std::get<Aggregate>(aggregate.node).calls,
                             [&](const AggregateCall& call) {
                               return KeepsValues(call, aggregate.inputs[0].append_only);
                             });
}

std::string_view WhatIsKept(const Plan& plan) {
  if (const auto* join = std::get_if<Join>(&plan.node))
    return GivesPairs(join->kind) ? "both inputs' rows" : "left rows, right keys";
  if (Is<Aggregate>(plan)) return KeepsAnyValues(plan) ? "groups and their values" : "groups";
  if (Is<TopN>(plan))
    return plan.inputs[0].append_only && std::get<TopN>(plan.node).count ? "leading rows"
                                                                         : "input rows";
  if (Is<Window>(plan)) return "input rows and results";
  return Is<Fixpoint>(plan) ? "result rows" : "";
}

}  // namespace

Growth OutputGrowth(const Plan& plan, Growth input) {
  if (const auto* scan = std::get_if<Scan>(&plan.node)) {
    const bool is_stream =
        scan->layout.append_only || scan->layout.arrangement == Arrangement::kSource;
    return is_stream ? Growth::kUnbounded : Growth::kWithTables;
  }
  if (const auto* aggregate = std::get_if<Aggregate>(&plan.node);
      aggregate != nullptr && aggregate->keys.empty())
    return Growth::kBounded;
  const auto* top = std::get_if<TopN>(&plan.node);
  const bool is_limited = top != nullptr && top->partition.empty() && top->count &&
                          top->ranking == WindowFunction::kRowNumber;
  return is_limited ? Growth::kBounded : input;
}

std::vector<std::vector<uint32_t>*> StateKeysOf(Plan& plan) {
  if (auto* aggregate = std::get_if<Aggregate>(&plan.node)) return {&aggregate->keys};
  if (auto* join = std::get_if<Join>(&plan.node)) return {&join->left_keys, &join->right_keys};
  if (auto* top = std::get_if<TopN>(&plan.node)) return {&top->partition};
  if (auto* window = std::get_if<Window>(&plan.node)) return {&window->partition};
  return {};
}

std::vector<const std::vector<uint32_t>*> StateKeysOf(const Plan& plan) {
  const std::vector<std::vector<uint32_t>*> keys = StateKeysOf(const_cast<Plan&>(plan));
  return {keys.begin(), keys.end()};
}

bool ForgetsResults(const Plan& plan) {
  if (const auto* aggregate = std::get_if<Aggregate>(&plan.node)) return !aggregate->calls.empty();
  const auto* top = std::get_if<TopN>(&plan.node);
  if (top == nullptr) return false;
  const Value* count = top->count ? ConstantValueOf(*top->count) : nullptr;
  const bool keeps_one = count != nullptr && count->Get<int64_t>() == 1;
  return !keeps_one || (!top->order.empty() && top->order[0].order.descending);
}

std::string DescribeState(const Plan& plan, Growth input) {
  const auto* timed = std::get_if<Timed>(&plan.node);
  const auto [kept, ends] =
      timed != nullptr ? StateOfTimeNode(**timed) : TimeState{WhatIsKept(plan), false};
  if (kept.empty() || ends) return std::string(kept);
  if (plan.expiry) return std::string(kept) + "; until their time has passed";
  if (plan.forgets_idle_keys) return std::string(kept) + "; until their keys are idle";
  const bool follows_output = kept == "groups" || kept == "leading rows";
  const Growth growth = follows_output ? OutputGrowth(plan, input) : input;
  return std::string(kept) + (growth == Growth::kUnbounded ? "; grows without bound" : "");
}

}  // namespace freshet
