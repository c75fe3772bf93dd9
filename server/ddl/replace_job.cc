#include "server/ddl/replace_job.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "sql/dataflow/circuit.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/plan/expressions.h"
#include "sql/plan/time_nodes.h"
#include "sql/plan/timeline.h"

namespace freshet {
namespace {

bool HasOwnState(const Plan& node) { return !OperatorKeyspaces(node, RelationId{}).empty(); }

template <typename PlanOrConst>
std::vector<PlanOrConst*> StatefulNodes(PlanOrConst& plan) {
  std::vector<PlanOrConst*> nodes;
  ForEachNode(plan, [&](PlanOrConst& node) {
    if (HasOwnState(node)) nodes.push_back(&node);
  });
  return nodes;
}

// What a node gives, in terms of the nearest source or stateful node below it.
struct Lineage {
  std::vector<Expr> columns;

  // Of rows that can be taken back. Under another condition, one could be that was never given.
  std::vector<Expr> conditions;
};

Lineage LineageOf(const Plan& plan) {
  Lineage lineage;
  if (const auto* filter = std::get_if<Filter>(&plan.node)) {
    lineage = LineageOf(plan.inputs[0]);
    if (!plan.append_only)
      lineage.conditions.push_back(SubstituteColumns(filter->predicate, lineage.columns));
  } else if (const auto* project = std::get_if<Project>(&plan.node)) {
    lineage = LineageOf(plan.inputs[0]);
    const std::vector<Expr> below = std::exchange(lineage.columns, {});
    for (const Expr& expr : project->exprs)
      lineage.columns.push_back(SubstituteColumns(expr, below));
  } else {
    const auto* scan = std::get_if<Scan>(&plan.node);
    for (uint32_t place = 0; place < plan.types.size(); ++place) {
      lineage.columns.push_back(
          MakeColumn(scan != nullptr ? scan->columns[place] : place, plan.types[place]));
    }
  }
  return lineage;
}

template <typename T>
bool BeginsWith(const std::vector<T>& all, const std::vector<T>& first) {
  return all.size() >= first.size() && std::equal(first.begin(), first.end(), all.begin());
}

// Whether the state that `node` has made of the one input holds for the other.
bool FeedsAlike(const Records& node, const Plan& before, const Plan& after) {
  Lineage old = LineageOf(before);
  const Lineage now = LineageOf(after);
  if (const auto* net = std::get_if<NetRecords>(&node.kind)) {
    return std::ranges::all_of(net->key.columns, [&](uint32_t column) {
      return old.columns[column] == now.columns[column];
    });
  }
  // A table's filter makes tombstones, and may change like any other.
  old.columns[record_head::kDeleted] = now.columns[record_head::kDeleted];
  const auto* latest = std::get_if<LatestRows>(&node.kind);
  const bool may_widen = latest != nullptr && !latest->takes_new_head;
  return old.conditions == now.conditions &&
         (may_widen ? BeginsWith(now.columns, old.columns) : now.columns == old.columns);
}

bool KeepsSameState(const Plan* before, const Plan* after) {
  const Records* old = TimeNodeOf<Records>(*before);
  const Records* now = TimeNodeOf<Records>(*after);
  if (old == nullptr || now == nullptr || *old != *now) return false;
  return std::ranges::equal(before->inputs, after->inputs,
                            [&](const Plan& a, const Plan& b) { return FeedsAlike(*old, a, b); });
}

// Cursors and watermarks are stored in the order of the inputs.
bool ReadsAlike(const Relation& before, const Relation& after) {
  const auto is_same_input = [](const Plan& a, const Plan& b) {
    return Is<Scan>(a) && Is<Scan>(b) &&
           std::get<Scan>(a.node).relation == std::get<Scan>(b.node).relation;
  };
  const auto frontiers_of = [](const Relation& job) {
    return job.timing.timeline ? job.timing.timeline->frontiers : std::vector<Frontier>();
  };
  return std::ranges::equal(CircuitInputs(before.plan.value()), CircuitInputs(after.plan.value()),
                            is_same_input) &&
         frontiers_of(before) == frontiers_of(after);
}

// An operator's id names its keyspaces, and a new filter would have moved the ids after its own.
void AdoptOperatorIds(std::span<const Plan* const> old, Plan& plan) {
  std::set<OperatorId> adopted;
  for (const Plan* node : old) adopted.insert(node->id);
  uint32_t last_given = 0;
  ForEachNode(plan, [&](Plan& node) {
    if (HasOwnState(node)) {
      node.id = old.front()->id;
      old = old.subspan(1);
      return;
    }
    do {
      node.id = static_cast<OperatorId>(++last_given);
    } while (adopted.contains(node.id));
  });
}

}  // namespace

bool CanGoOnFrom(const Relation& before, Relation& after) {
  const std::vector<const Plan*> old = StatefulNodes(before.plan.value());
  Layout& layout = after.layout;
  if (!BeginsWith(layout.types, before.layout.types) || layout.key != before.layout.key ||
      layout.arrangement != before.layout.arrangement || !ReadsAlike(before, after) ||
      !std::ranges::equal(old, StatefulNodes(after.plan.value()), KeepsSameState))
    return false;
  AdoptOperatorIds(old, after.plan.value());
  layout.added = before.layout.added;
  for (const Type type : std::span(layout.types).subspan(before.layout.types.size()))
    layout.added.push_back(MakeNull(type));
  return true;
}

}  // namespace freshet
