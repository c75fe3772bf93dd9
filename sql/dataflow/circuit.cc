#include "sql/dataflow/circuit.h"

#include <algorithm>
#include <utility>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/aggregate.h"
#include "sql/dataflow/group_table.h"
#include "sql/dataflow/join.h"
#include "sql/dataflow/stateless.h"
#include "storage/runtime/check.h"
#include "storage/runtime/overloaded.h"

namespace freshet {
namespace {

// Enough that workers seldom wait for each other, and little enough to stay in their caches.
constexpr size_t kQueuedBatchesPerWorker = 4;

template <typename Visit>
void ForEachNode(const Plan& plan, const Visit& visit) {
  visit(plan);
  for (const Plan& input : plan.inputs) ForEachNode(input, visit);
}

size_t IndexOfScan(const std::vector<Plan>& inputs, RelationId relation) {
  const auto found = std::find_if(inputs.begin(), inputs.end(), [&](const Plan& input) {
    const auto* scan = std::get_if<Scan>(&input.node);
    return scan != nullptr && scan->relation == relation;
  });
  return static_cast<size_t>(found - inputs.begin());
}

uint32_t IndexOf(const std::vector<uint32_t>& columns, uint32_t column) {
  return static_cast<uint32_t>(std::find(columns.begin(), columns.end(), column) - columns.begin());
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

std::vector<storage::KeyspaceId> JobKeyspaces(const Plan& plan, RelationId job) {
  std::vector<storage::KeyspaceId> all = {RowsKeyspace(job), ChangeLogKeyspace(job),
                                          ErrorsKeyspace(job)};
  ForEachNode(plan, [&](const Plan& node) {
    std::vector<storage::KeyspaceId> own;
    if (std::holds_alternative<Join>(node.node)) own = JoinKeyspaces(node, job);
    if (std::holds_alternative<Aggregate>(node.node)) own = AggregateKeyspaces(node, job);
    all.insert(all.end(), own.begin(), own.end());
  });
  return all;
}

Circuit::Circuit(const Plan& plan, const JobContext& context, std::unique_ptr<Operator> output)
    : context_(context), failed_(context) {
  const std::vector<Plan> inputs = CircuitInputs(plan);
  taps_.resize(inputs.size());
  size_t constants_seen = 0;
  Build(plan, {operators_.emplace_back(std::move(output)).get()}, inputs, constants_seen);
}

void Circuit::Build(const Plan& plan, Outlet outlet, const std::vector<Plan>& inputs,
                    size_t& constants_seen) {
  const auto add = [&](std::unique_ptr<Operator> made) {
    Operator* target = operators_.emplace_back(std::move(made)).get();
    for (size_t port = 0; port < plan.inputs.size(); ++port)
      Build(plan.inputs[port], {target, port}, inputs, constants_seen);
  };
  const auto tap_constant = [&] {
    taps_[constants_seen++].push_back({AllRows(plan.types.size()), outlet});
  };
  const auto tap_scan = [&](const Scan& scan) {
    const size_t input = IndexOfScan(inputs, scan.relation);
    Tap& tap = taps_[input].emplace_back(Tap{.outlet = outlet});
    for (const uint32_t column : scan.columns)
      tap.columns.push_back(IndexOf(std::get<Scan>(inputs[input].node).columns, column));
  };
  std::visit(
      Overloaded{
          tap_scan,
          [&](const Values&) { tap_constant(); },
          [&](const Series&) { tap_constant(); },
          [&](const Filter& filter) { add(MakeFilterOperator(filter, failed_, outlet)); },
          [&](const Project& project) { add(MakeProjectOperator(project, failed_, outlet)); },
          [&](const Join&) { add(MakeJoinOperator(plan, context_, outlet)); },
          [&](const Aggregate&) { add(MakeAggregateOperator(plan, context_, failed_, outlet)); },
          [&](const UnionAll&) {
            for (const Plan& input : plan.inputs) Build(input, outlet, inputs, constants_seen);
          },
          [](const Sort&) { FRESHET_FAIL("a view's plan has a sort"); },
          [](const Limit&) { FRESHET_FAIL("a view's plan has a limit"); },
      },
      plan.node);
}

void Circuit::Push(size_t input, Batch changes) {
  if (changes.empty()) return;
  queued_rows_ += changes.size();
  queued_.emplace_back(input, std::move(changes));
  if (queued_.size() >= kQueuedBatchesPerWorker * context_.workers.workers()) RunQueued();
}

void Circuit::RunQueued() {
  const auto run = [&](size_t i) {
    const auto& [input, changes] = queued_[i];
    for (const Tap& tap : taps_[input]) tap.outlet.Emit(changes.Select(tap.columns));
  };
  if (queued_rows_ >= kBatchRows) {
    context_.workers.ForEach(queued_.size(), run);
  } else {
    for (size_t i = 0; i < queued_.size(); ++i) run(i);
  }
  queued_.clear();
  queued_rows_ = 0;
}

void Circuit::Finish() {
  RunQueued();
  for (auto next = operators_.rbegin(); next != operators_.rend(); ++next) (*next)->Finish();
  failed_.Flush();
}

Operator& Circuit::LargestCache() const {
  return **std::max_element(operators_.begin(), operators_.end(), [](const auto& a, const auto& b) {
    return a->cache_bytes() < b->cache_bytes();
  });
}

}  // namespace freshet
