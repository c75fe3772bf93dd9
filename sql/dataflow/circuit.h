// The running form of a stored plan: its operators, connected, over their state in the store.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "sql/dataflow/failed_rows.h"
#include "sql/dataflow/idle_keys.h"
#include "sql/dataflow/late_rows.h"
#include "sql/dataflow/operator.h"
#include "sql/dataflow/stateless.h"
#include "sql/plan/plan.h"
#include "sql/plan/time_nodes.h"

namespace freshet {

// What a plan reads: each Values or Series, and one Scan a relation, of all the columns that the
// plan's scans of it name. The order is fixed by the plan, and stored cursors rely on it.
std::vector<Plan> CircuitInputs(const Plan& plan);

// What each batch of that relation must have after the columns of its input.
std::vector<StampKind> StampsRead(const Plan& plan, RelationId relation);

// Those in which the node keeps state; none if it has none.
std::vector<storage::KeyspaceId> OperatorKeyspaces(const Plan& node, RelationId job);

// Every keyspace that the job of `plan` may write.
std::vector<storage::KeyspaceId> JobKeyspaces(const Plan& plan, RelationId job);

class Circuit {
 public:
  // `plan` and `context` outlive the circuit. `output` gets the changes of the plan's result.
  Circuit(const Plan& plan, const JobContext& context, std::unique_ptr<Operator> output,
          StateTtl ttl = {});

  // Queues changes of one of CircuitInputs, and runs them on the workers when enough have come.
  void Push(size_t input, Batch changes);

  // Runs what is queued, as is due before frontiers move.
  void RunQueued();

  // From now on, batches go through one at a time, in the order in which they were pushed.
  void KeepOrder() { keeps_order_ = true; }

  // Ends a step. If this or Push throws, the circuit is of no more use.
  void Finish();

  // For a backfill. Hold ends a step, but leaves joins and aggregates unfinished. Release ends one
  // too, and works that off until the deadline; it returns whether it got as far as Finish would.
  void Hold();
  bool Release(std::chrono::steady_clock::time_point deadline);

  // False if it has a recursion, whose every round finishes the operators in it.
  bool CanHold() const { return !has_recursion_; }

  size_t cache_bytes() const;
  int64_t rows_set_aside() const { return failed_.count(); }

  // The operator with the most state in memory; there is always one.
  Operator& LargestCache() const;

 private:
  class Builder;

  void FinishOperators(size_t first, size_t end);
  void FlushLists();

  const JobContext& context_;
  StateTtl ttl_;
  FailedRows failed_;
  LateRows late_;
  std::vector<std::unique_ptr<Operator>> operators_;  // Each before those that feed it.
  std::vector<FanOut> inputs_;
  std::vector<std::pair<size_t, Batch>> queued_;
  size_t queued_rows_ = 0;
  bool has_recursion_ = false;
  bool keeps_order_ = false;
};

}  // namespace freshet
