#include "sql/binder/window_nodes.h"

#include <algorithm>
#include <utility>

#include "sql/binder/lifted.h"
#include "sql/binder/lifted_aggregate.h"
#include "sql/binder/tree_limits.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

enum class NodeLayer : uint8_t { kFirst, kWaiting, kRanking };

// One call over the operands' columns, and the places that wait for its result.
struct PlacedCall {
  std::vector<uint32_t> partition;
  std::vector<SortKey> order;
  WindowCall call;
  std::vector<Expr*> uses;
  NodeLayer layer = NodeLayer::kFirst;
};

void FindUses(Expr& expr, std::vector<Expr*>& uses) {
  if (LiftedNumber(expr, LiftedKind::kWindow)) {
    uses.push_back(&expr);
    return;
  }
  for (Expr& arg : expr.args) FindUses(arg, uses);
}

PlacedCall Place(const LiftedWindowCall& lifted, const Expr& use, std::vector<Expr>& columns) {
  PlacedCall placed{.call = {.function = lifted.function, .frame = lifted.frame}};
  size_t next = 0;
  const auto next_column = [&] { return Intern(columns, use.args[next++]); };
  if (lifted.aggregate) {
    AggregateCall aggregate{.kind = *lifted.aggregate};
    if (lifted.arguments > 0) aggregate.argument = next_column();
    if (lifted.has_filter) aggregate.filter = next_column();
    while (placed.call.arguments.size() < lifted.distinct_keys)
      placed.call.arguments.push_back(next_column());
    placed.call.aggregate = std::move(aggregate);
  } else {
    while (next < lifted.arguments) placed.call.arguments.push_back(next_column());
  }
  while (next < use.args.size() - lifted.orders.size()) placed.partition.push_back(next_column());
  for (const SortOrder order : lifted.orders) placed.order.push_back({next_column(), order});
  return placed;
}

bool HaveSameKeys(const PlacedCall& left, const PlacedCall& right) {
  return left.order == right.order && std::ranges::is_permutation(left.partition, right.partition);
}

// Whether it can give different results to identical rows.
bool TellsPeersApart(const WindowCall& call) {
  if (call.function < WindowFunction::kNtile) return call.function == WindowFunction::kRowNumber;
  return call.function == WindowFunction::kNtile || call.frame.unit == FrameUnit::kRows;
}

// Two nodes might each put peers in an order of their own, so row_number stays with any other call
// that depends on that order.
bool BelongsOnTop(const PlacedCall& placed, std::span<const PlacedCall> all) {
  if (placed.call.function != WindowFunction::kRowNumber)
    return placed.call.function <= WindowFunction::kDenseRank;
  return std::ranges::none_of(all, [&](const PlacedCall& other) {
    return other.call.function != WindowFunction::kRowNumber && TellsPeersApart(other.call) &&
           HaveSameKeys(placed, other);
  });
}

// A view that emits on close gives rows late if a call reads later ones. Their time is then of no
// use to a node above.
NodeLayer LayerOf(const PlacedCall& placed, std::span<const PlacedCall> all) {
  const auto waits = [&](const PlacedCall& other) {
    return other.call.frame.end.edge == FrameEdge::kFollowing && HaveSameKeys(placed, other);
  };
  if (std::ranges::any_of(all, waits)) return NodeLayer::kWaiting;
  return BelongsOnTop(placed, all) ? NodeLayer::kRanking : NodeLayer::kFirst;
}

Plan AddNode(Plan input, std::span<PlacedCall> calls) {
  Window window{.partition = calls[0].partition, .order = calls[0].order};
  for (PlacedCall& placed : calls) window.calls.push_back(std::move(placed.call));
  uint32_t column = Width(input);
  Plan node = MakeWindow(std::move(input), std::move(window));
  for (const PlacedCall& placed : calls) {
    for (Expr* use : placed.uses) *use = ColumnOf(node, column);
    ++column;
  }
  return node;
}

}  // namespace

Plan AddWindowNodes(Plan input, std::span<const LiftedWindowCall> calls,
                    std::span<Expr* const> exprs) {
  std::vector<Expr*> uses;
  for (Expr* expr : exprs) FindUses(*expr, uses);
  if (uses.empty()) return input;

  std::vector<Expr> columns = ColumnsOf(input);
  std::vector<PlacedCall> placed;
  for (Expr* use : uses) {
    const auto same = std::ranges::find_if(
        placed, [&](const PlacedCall& other) { return *other.uses[0] == *use; });
    if (same != placed.end()) {
      same->uses.push_back(use);
      continue;
    }
    if (placed.size() == kMaxColumns) throw TooComplex(kMaxColumns, "window calls in a query");
    const LiftedWindowCall& lifted = calls[LiftedNumber(*use, LiftedKind::kWindow).value_or(0)];
    placed.emplace_back(Place(lifted, *use, columns)).uses.push_back(use);
  }
  if (columns.size() > Width(input)) input = MakeProject(std::move(input), std::move(columns));

  for (PlacedCall& call : placed) call.layer = LayerOf(call, placed);
  std::ranges::stable_sort(placed, {}, &PlacedCall::layer);
  for (auto first = placed.begin(); first != placed.end();) {
    const auto end = std::stable_partition(first + 1, placed.end(), [&](const PlacedCall& call) {
      return call.layer == first->layer && HaveSameKeys(call, *first);
    });
    input = AddNode(std::move(input), {first, end});
    first = end;
  }
  return input;
}

}  // namespace freshet
