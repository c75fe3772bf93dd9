#include "sql/dataflow/circuit.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/aggregate.h"
#include "sql/dataflow/fixpoint.h"
#include "sql/dataflow/group_table.h"
#include "sql/dataflow/join.h"
#include "sql/dataflow/stateless.h"
#include "sql/dataflow/time_operators.h"
#include "sql/dataflow/top_n.h"
#include "sql/dataflow/window.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"
#include "sql/plan/percentiles.h"
#include "storage/runtime/check.h"
#include "storage/runtime/overloaded.h"

namespace freshet {
namespace {

// Enough that workers seldom wait for each other, and little enough to stay in their caches.
constexpr size_t kQueuedBatchesPerWorker = 4;

size_t IndexOfScan(const std::vector<Plan>& inputs, RelationId relation) {
  const auto found = std::find_if(inputs.begin(), inputs.end(), [&](const Plan& input) {
    const auto* scan = std::get_if<Scan>(&input.node);
    return scan != nullptr && scan->relation == relation;
  });
  return static_cast<size_t>(found - inputs.begin());
}

template <typename T>
uint32_t IndexOf(const std::vector<T>& items, T item) {
  return static_cast<uint32_t>(std::ranges::find(items, item) - items.begin());
}

bool IsConstant(const Plan& plan) {
  return std::holds_alternative<Values>(plan.node) || std::holds_alternative<Series>(plan.node);
}

}  // namespace

std::vector<Plan> CircuitInputs(const Plan& plan) {
  std::vector<Plan> inputs;
  ForEachNode(plan, [&](const Plan& node) {
    if (IsConstant(node)) inputs.push_back(node);
  });
  ForEachNode(plan, [&](const Plan& node) {
    const auto* scan = std::get_if<Scan>(&node.node);
    if (scan == nullptr) return;
    const size_t index = IndexOfScan(inputs, scan->relation);
    if (index == inputs.size()) inputs.push_back(node);
    std::vector<uint32_t>& columns = std::get<Scan>(inputs[index].node).columns;
    for (const uint32_t column : scan->columns) {
      if (IndexOf(columns, column) < columns.size()) continue;
      columns.push_back(column);
      inputs[index].types.push_back(scan->layout.types[column]);
    }
  });
  return inputs;
}

std::vector<StampKind> StampsRead(const Plan& plan, RelationId relation) {
  std::set<StampKind> kinds;
  ForEachNode(plan, [&](const Plan& node) {
    const Stamp* stamp = TimeNodeOf<Stamp>(node);
    if (stamp != nullptr && std::get<Scan>(node.inputs[0].node).relation == relation)
      kinds.insert(stamp->kinds.begin(), stamp->kinds.end());
  });
  return {kinds.begin(), kinds.end()};
}

std::vector<storage::KeyspaceId> OperatorKeyspaces(const Plan& node, RelationId job) {
  std::vector<storage::KeyspaceId> own;
  if (Is<Join>(node)) own = JoinKeyspaces(node, job);
  if (Is<Aggregate>(node)) own = AggregateKeyspaces(node, job);
  if (Is<Window>(node)) own = WindowKeyspaces(node, job);
  if (Is<TopN>(node)) own = TopNKeyspaces(node, job);
  if (Is<Fixpoint>(node)) own = {StateKeyspace(job, node.id, 0)};
  if (Is<Timed>(node)) own = TimeOperatorKeyspaces(node, job);
  if (node.forgets_idle_keys)
    std::ranges::copy(IdleKeysKeyspaces(node, job), std::back_inserter(own));
  return own;
}

std::vector<storage::KeyspaceId> JobKeyspaces(const Plan& plan, RelationId job) {
  std::vector<storage::KeyspaceId> all = {RowsKeyspace(job), ChangeLogKeyspace(job),
                                          ErrorsKeyspace(job), LateRowsKeyspace(job),
                                          TimeKeyspace(job)};
  ForEachNode(plan, [&](const Plan& node) {
    std::ranges::copy(OperatorKeyspaces(node, job), std::back_inserter(all));
  });
  return all;
}

// Makes the operators from the root to the leaves, so that each one's outlet exists before it.
class Circuit::Builder {
 public:
  Builder(Circuit& circuit, const Plan& root)
      : circuit_(circuit), root_(root), inputs_(CircuitInputs(root)) {
    circuit.inputs_.resize(inputs_.size());
    ForEachNode(root, [&](const Plan& node) {
      if (IsConstant(node)) constants_.emplace(&node, constants_.size());
    });
  }

  Operator* Add(std::unique_ptr<Operator> made) {
    return circuit_.operators_.emplace_back(std::move(made)).get();
  }

  void Build(const Plan& plan, Outlet outlet) {
    const JobContext& context = circuit_.context_;
    FailedRows& failed = circuit_.failed_;
    if (PicksPercentiles(plan)) {
      Operator* target =
          AddFor(AggregateOf(plan), MakeAggregateOperator(plan, context, failed, outlet));
      return Build(AggregateOf(plan).inputs[0], {target});
    }
    const auto add = [&](std::unique_ptr<Operator> made) {
      Operator* target = AddFor(plan, std::move(made));
      for (size_t port = 0; port < plan.inputs.size(); ++port)
        Build(plan.inputs[port], {target, port});
    };
    const auto tap_constant = [&] {
      circuit_.inputs_[constants_.at(&plan)].AddTap({AllRows(plan.types.size()), outlet});
    };
    std::visit(
        Overloaded{
            [&](const Scan& scan) { TapScan(scan, {}, Guarded(outlet)); },
            [&](const Values&) { tap_constant(); },
            [&](const Series&) { tap_constant(); },
            [&](const Filter& filter) { add(MakeFilterOperator(filter, failed, outlet)); },
            [&](const Project& project) { add(MakeProjectOperator(project, failed, outlet)); },
            [&](const Unnest&) { add(MakeUnnestOperator(plan, outlet)); },
            [&](const Join&) { add(MakeJoinOperator(plan, context, outlet)); },
            [&](const Aggregate&) { add(MakeAggregateOperator(plan, context, failed, outlet)); },
            [&](const Window&) { add(MakeWindowOperator(plan, context, failed, outlet)); },
            [&](const TopN&) { add(MakeTopNOperator(plan, context, failed, outlet)); },
            [&](const UnionAll&) {
              for (const Plan& input : plan.inputs) Build(input, outlet);
            },
            [&](const Let& let) { BuildLet(let, plan, outlet); },
            [&](const Get& get) {
              shared_.at(get.id)->AddTap({get.columns, Guarded(outlet)});
            },
            [&](const Fixpoint& fixpoint) { BuildFixpoint(fixpoint, plan, outlet); },
            [&](const Timed& timed) {
              if (const auto* stamp = std::get_if<Stamp>(&timed->kind))
                return TapScan(std::get<Scan>(plan.inputs[0].node), stamp->kinds, Guarded(outlet));
              if (NeedsOrder(plan)) circuit_.KeepOrder();
              add(MakeTimeOperator(plan, {context, failed, circuit_.late_}, outlet));
            },
            [](const Sort&) { FRESHET_FAIL("a view's plan has a sort"); },
            [](const Limit&) { FRESHET_FAIL("a view's plan has a limit"); },
        },
        plan.node);
  }

 private:
  // Returns the operator that the node's inputs feed.
  Operator* AddFor(const Plan& plan, std::unique_ptr<Operator> made) {
    Operator* own = Add(std::move(made));
    if (!plan.forgets_idle_keys) return own;
    return Add(MakeIdleKeysOperator(plan, circuit_.context_, circuit_.ttl_, *own));
  }

  // A recursion derives again all that follows from a row that is taken back, even if it returns.
  Outlet Guarded(Outlet outlet) {
    return open_fixpoints_ == 0 ? outlet : Outlet{Add(MakeCancelOperator(outlet))};
  }

  void TapScan(const Scan& scan, std::span<const StampKind> stamps, Outlet outlet) {
    const size_t input = IndexOfScan(inputs_, scan.relation);
    Tap tap{.outlet = outlet};
    for (const uint32_t column : scan.columns)
      tap.columns.push_back(IndexOf(std::get<Scan>(inputs_[input].node).columns, column));
    if (!stamps.empty()) {
      const std::vector<StampKind> given = StampsRead(root_, scan.relation);
      for (const StampKind kind : stamps)
        tap.columns.push_back(Width(inputs_[input]) + IndexOf(given, kind));
    }
    circuit_.inputs_[input].AddTap(std::move(tap));
  }

  // In a stored plan no two ids are the same.
  Outlet Share(SharedId id) {
    auto fan_out = std::make_unique<FanOut>();
    shared_[id] = fan_out.get();
    return {Add(std::move(fan_out))};
  }

  void BuildLet(const Let& let, const Plan& plan, Outlet outlet) {
    for (const SharedId id : let.ids) Share(id);
    Build(plan.inputs.back(), outlet);
    for (size_t i = let.ids.size(); i-- > 0;) Build(plan.inputs[i], {shared_.at(let.ids[i])});
  }

  void BuildFixpoint(const Fixpoint& fixpoint, const Plan& plan, Outlet outlet) {
    circuit_.has_recursion_ = true;
    const Outlet step_input = Share(fixpoint.id);
    const size_t first = circuit_.operators_.size() + 1;
    const auto end = std::make_shared<size_t>();
    const auto finish_step = [&circuit = circuit_, first, end] {
      circuit.FinishOperators(first, *end);
    };
    Operator* target =
        Add(MakeFixpointOperator(plan, circuit_.context_, {step_input, finish_step}, outlet));
    ++open_fixpoints_;
    Build(plan.inputs[1], {target, 1});
    *end = circuit_.operators_.size();
    Build(plan.inputs[0], {target, 0});
    --open_fixpoints_;
  }

  Circuit& circuit_;
  const Plan& root_;
  std::vector<Plan> inputs_;
  std::map<const Plan*, size_t> constants_;  // Their places among the inputs.
  std::map<SharedId, FanOut*> shared_;
  size_t open_fixpoints_ = 0;  // Around the node that is being built.
};

Circuit::Circuit(const Plan& plan, const JobContext& context, std::unique_ptr<Operator> output,
                 StateTtl ttl)
    : context_(context), ttl_(ttl), failed_(context), late_(context) {
  Builder builder(*this, plan);
  builder.Build(plan, {builder.Add(std::move(output))});
}

void Circuit::Push(size_t input, Batch changes) {
  if (changes.empty()) return;
  queued_rows_ += changes.size();
  queued_.emplace_back(input, std::move(changes));
  if (queued_.size() >= kQueuedBatchesPerWorker * context_.workers.workers()) RunQueued();
}

void Circuit::RunQueued() {
  const auto run = [&](size_t i) { inputs_[queued_[i].first].Push(0, queued_[i].second); };
  if (queued_rows_ >= kBatchRows && !keeps_order_) {
    context_.workers.ForEach(queued_.size(), run);
  } else {
    for (size_t i = 0; i < queued_.size(); ++i) run(i);
  }
  queued_.clear();
  queued_rows_ = 0;
}

void Circuit::FinishOperators(size_t first, size_t end) {
  while (end > first) operators_[--end]->Finish();
}

void Circuit::FlushLists() {
  failed_.Flush();
  late_.Flush();
}

void Circuit::Finish() {
  RunQueued();
  FinishOperators(0, operators_.size());
  FlushLists();
}

void Circuit::Hold() {
  RunQueued();
  for (size_t i = operators_.size(); i-- > 0;) operators_[i]->Hold();
  FlushLists();
}

bool Circuit::Release(std::chrono::steady_clock::time_point deadline) {
  RunQueued();
  for (size_t i = operators_.size(); i-- > 0;) {
    while (operators_[i]->Release()) {
      if (context_.clock.Steady() < deadline) continue;
      Hold();
      return false;
    }
    operators_[i]->Finish();
  }
  FlushLists();
  return true;
}

size_t Circuit::cache_bytes() const {
  size_t total = 0;
  for (const auto& each : operators_) total += each->cache_bytes();
  return total;
}

Operator& Circuit::LargestCache() const {
  return **std::max_element(operators_.begin(), operators_.end(), [](const auto& a, const auto& b) {
    return a->cache_bytes() < b->cache_bytes();
  });
}

}  // namespace freshet
