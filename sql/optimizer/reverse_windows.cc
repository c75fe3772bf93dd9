#include "sql/optimizer/reverse_windows.h"

#include <algorithm>
#include <utility>

#include "sql/plan/expressions.h"

namespace freshet {
namespace {

bool CanReverse(const WindowCall& call, std::span<const Type> types) {
  if (call.frame.end.edge != FrameEdge::kUnboundedFollowing) return false;
  if (call.frame.exclusion != FrameExclusion::kNone) return false;
  if (!call.aggregate) {
    return call.function == WindowFunction::kFirstValue ||
           call.function == WindowFunction::kLastValue;
  }
  if (call.aggregate->kind == AggregateKind::kCollect) return false;
  // Of equal values, min and max give the last.
  return IsLinear(call.aggregate->kind) || !HasSeveralForms(types[call.aggregate->argument]);
}

bool HasMovingStart(const WindowCall& call) {
  return call.frame.start.edge != FrameEdge::kUnboundedPreceding;
}

FrameEdge Opposite(FrameEdge edge) {
  return static_cast<FrameEdge>(static_cast<int>(FrameEdge::kUnboundedFollowing) -
                                static_cast<int>(edge));
}

void Reverse(WindowCall& call) {
  std::swap(call.frame.start, call.frame.end);
  call.frame.start.edge = Opposite(call.frame.start.edge);
  call.frame.end.edge = Opposite(call.frame.end.edge);
  if (call.aggregate) return;
  call.function = call.function == WindowFunction::kFirstValue ? WindowFunction::kLastValue
                                                               : WindowFunction::kFirstValue;
}

void ReverseIfBetter(Plan& plan) {
  auto* window = std::get_if<Window>(&plan.node);
  if (window == nullptr || std::ranges::none_of(window->calls, HasMovingStart)) return;
  for (const WindowCall& call : window->calls) {
    if (!CanReverse(call, plan.inputs[0].types)) return;
  }
  for (SortKey& key : window->order) key.order = {!key.order.descending, !key.order.nulls_first};
  for (WindowCall& call : window->calls) Reverse(call);
}

}  // namespace

Plan ReverseWindows(Plan plan) {
  ForEachNode(plan, ReverseIfBetter);
  return plan;
}

}  // namespace freshet
