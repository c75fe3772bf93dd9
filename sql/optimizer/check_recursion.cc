// A view runs a recursion on changes, not round by round. That gives the same rows only if the step
// treats each row of the last round by itself.

#include <fmt/core.h>

#include <set>
#include <utility>

#include "sql/optimizer/passes.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

[[noreturn]] void Refuse(std::string_view what) {
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("a view cannot apply {} to a recursive reference", what))
      .WithHint("Apply it to the result of the recursive query instead.");
}

// Returns whether `plan` reads any of the `recursive` rows.
bool CheckLinear(const Plan& plan, std::set<SharedId>& recursive) {
  if (const auto* get = std::get_if<Get>(&plan.node)) return recursive.contains(get->id);
  const auto* let = std::get_if<Let>(&plan.node);
  std::vector<bool> reads;
  for (const Plan& input : plan.inputs) {
    const size_t index = reads.size();
    reads.push_back(CheckLinear(input, recursive));
    if (let != nullptr && index < let->ids.size() && reads.back())
      recursive.insert(let->ids[index]);
  }
  if (let != nullptr) return reads.back();
  if (std::ranges::find(reads, true) == reads.end()) return false;

  if (const auto* join = std::get_if<Join>(&plan.node)) {
    const bool is_linear = join->kind == JoinKind::kInner
                               ? reads[0] != reads[1]
                               : !reads[1] && join->kind != JoinKind::kFull;
    if (!is_linear) Refuse("an outer join or a subquery with a condition other than equality");
  }
  if (Is<Timed>(plan)) Refuse("an operator on time");
  if (Is<Aggregate>(plan)) Refuse("DISTINCT or GROUP BY");
  if (Is<Window>(plan) || Is<TopN>(plan)) Refuse("a window function or LIMIT");
  if (Is<Fixpoint>(plan)) Refuse("another recursion");
  return true;
}

// Under UNION, a DISTINCT at the top of the step removes nothing that would stay.
void DropNeedlessDistinct(Plan& step) {
  if (Is<Project>(step) || Is<Let>(step)) return DropNeedlessDistinct(step.inputs.back());
  const auto* aggregate = std::get_if<Aggregate>(&step.node);
  if (aggregate == nullptr || !aggregate->calls.empty() || aggregate->keys.empty()) return;
  const std::vector<uint32_t> keys = aggregate->keys;
  step = MakeSelection(std::move(step.inputs[0]), keys);
}

}  // namespace

void CheckRecursion(Plan& plan) {
  for (Plan& input : plan.inputs) CheckRecursion(input);
  const auto* fixpoint = std::get_if<Fixpoint>(&plan.node);
  if (fixpoint == nullptr) return;
  if (fixpoint->distinct) DropNeedlessDistinct(plan.inputs[1]);
  std::set<SharedId> recursive = {fixpoint->id};
  CheckLinear(plan.inputs[1], recursive);
}

}  // namespace freshet
