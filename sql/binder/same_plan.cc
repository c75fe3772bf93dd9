#include "sql/binder/same_plan.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "sql/plan/expressions.h"

namespace freshet {
namespace {

bool IsSameAggregate(const AggregateCall& first, const AggregateCall& second) {
  return std::tie(first.kind, first.argument, first.order, first.filter) ==
         std::tie(second.kind, second.argument, second.order, second.filter);
}

bool IsSameWindowCall(const WindowCall& first, const WindowCall& second) {
  const auto shape = [](const WindowCall& call) {
    const Frame& frame = call.frame;
    return std::tuple(call.function, call.arguments, call.aggregate.has_value(), frame.unit,
                      frame.start.edge, frame.end.edge, frame.exclusion);
  };
  if (shape(first) != shape(second)) return false;
  return !first.aggregate || !second.aggregate ||
         IsSameAggregate(*first.aggregate, *second.aggregate);
}

class PlanComparer {
 public:
  bool Same(const Plan& first, const Plan& second) {
    if (first.node.index() != second.node.index() || first.types != second.types) return false;
    const auto same_node = [&]<typename Node>(const Node& node) {
      return SameNode(node, std::get<Node>(second.node));
    };
    const auto same_expr = [](const Expr* a, const Expr* b) { return *a == *b; };
    const auto same_input = [this](const Plan& a, const Plan& b) { return Same(a, b); };
    return std::visit(same_node, first.node) &&
           std::ranges::equal(ExpressionsOf(first), ExpressionsOf(second), same_expr) &&
           std::ranges::equal(first.inputs, second.inputs, same_input);
  }

 private:
  // These compare what a node has besides its expressions.
  static bool SameNode(const Values& a, const Values& b) { return a.rows.size() == b.rows.size(); }
  static bool SameNode(const Series& /*a*/, const Series& /*b*/) { return true; }
  static bool SameNode(const Filter& /*a*/, const Filter& /*b*/) { return true; }
  static bool SameNode(const Project& /*a*/, const Project& /*b*/) { return true; }
  static bool SameNode(const UnionAll& /*a*/, const UnionAll& /*b*/) { return true; }
  static bool SameNode(const Join& a, const Join& b) {
    return std::tie(a.kind, a.left_keys, a.right_keys, a.null_safe_keys) ==
           std::tie(b.kind, b.left_keys, b.right_keys, b.null_safe_keys);
  }
  static bool SameNode(const Scan& a, const Scan& b) {
    return a.relation == b.relation && a.columns == b.columns &&
           a.hinted_options == b.hinted_options;
  }
  static bool SameNode(const Aggregate& a, const Aggregate& b) {
    return a.keys == b.keys && std::ranges::equal(a.calls, b.calls, IsSameAggregate);
  }
  static bool SameNode(const Sort& a, const Sort& b) { return a.keys == b.keys; }
  static bool SameNode(const Limit& a, const Limit& b) {
    return a.count == b.count && a.locking.empty() && b.locking.empty();
  }
  static bool SameNode(const Window& a, const Window& b) {
    return a.partition == b.partition && a.order == b.order &&
           std::ranges::equal(a.calls, b.calls, IsSameWindowCall);
  }
  static bool SameNode(const TopN& a, const TopN& b) {
    return std::tie(a.partition, a.order, a.count, a.ranking) ==
           std::tie(b.partition, b.order, b.count, b.ranking);
  }
  static bool SameNode(const Unnest& a, const Unnest& b) {
    return a.arrays == b.arrays && a.ordinality == b.ordinality;
  }
  static bool SameNode(const Timed& /*a*/, const Timed& /*b*/) { return false; }
  bool SameNode(const Let& a, const Let& b) {
    if (a.ids.size() != b.ids.size()) return false;
    for (size_t i = 0; i < a.ids.size(); ++i) counterparts_[a.ids[i]] = b.ids[i];
    return true;
  }
  bool SameNode(const Fixpoint& a, const Fixpoint& b) {
    counterparts_[a.id] = b.id;
    return a.distinct == b.distinct;
  }
  bool SameNode(const Get& a, const Get& b) const {
    const auto inner = counterparts_.find(a.id);
    return (inner != counterparts_.end() ? inner->second : a.id) == b.id && a.columns == b.columns;
  }

  std::map<SharedId, SharedId> counterparts_;
};

}  // namespace

bool IsSamePlan(const Plan& first, const Plan& second) {
  return PlanComparer().Same(first, second);
}

}  // namespace freshet
