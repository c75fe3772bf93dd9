// An operator turns changes of its inputs into changes of its output.
//
// A step pushes batches from any number of threads, and then finishes the operators from the
// leaves to the root. Only the sum of a step's changes has a meaning: a row may be taken back
// before it is added, and an operator may hand on rows that cancel later in the step.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sql/plan/relation_id.h"
#include "sql/types/batch.h"
#include "sql/types/cancel_token.h"
#include "storage/runtime/clock.h"
#include "storage/runtime/memory_budget.h"
#include "storage/runtime/worker_pool.h"
#include "storage/store/store.h"

namespace freshet {

class Frontiers;

inline constexpr int64_t kNoHorizon = INT64_MAX;

// What the operators of one job share. All of it outlives them.
struct JobContext {
  RelationId job;
  storage::Store& store;
  MemoryBudget& budget;
  WorkerPool& workers;
  const Clock& clock;
  const CancelToken& cancel;
  const uint64_t& epoch;  // The number of the epoch under way, which rises with each commit.

  // They move between the last Push of a step and its Finish, and never before a Hold.
  const Frontiers& frontiers;
  const TimestampTz& now;  // The time of the step, in whole milliseconds. It never goes back.

  // At Finish, the least watermark among the inputs' partitions that may have a backlog. Rows that
  // are later may have earlier ones still to come. It can fall, and a step follows when it rises.
  const int64_t& horizon = kNoHorizon;
};

class Operator {
 public:
  virtual ~Operator() = default;

  // Thread-safe. `port` tells a join's inputs apart.
  virtual void Push(size_t port, const Batch& changes) = 0;

  // Ends a step: hands on what was held back, and stages changed state in the store.
  virtual void Finish() {}

  // A backfill, whose output nobody reads yet, may end a step with Hold instead. A key that comes
  // in many steps is then written and handed on once. Release does a bounded part of what that left
  // for Finish, and returns whether there is more.
  virtual void Hold() { Finish(); }
  virtual bool Release() { return false; }

  // State held in memory. After Finish, Evict lets go of the colder half.
  virtual size_t cache_bytes() const { return 0; }
  virtual void Evict() {}
};

// Where an operator's output goes.
struct Outlet {
  void Emit(const Batch& changes) const {
    if (!changes.empty()) target->Push(port, changes);
  }

  Operator* target = nullptr;
  size_t port = 0;
};

}  // namespace freshet
