// The running database: one loop that gathers input into epochs, steps every job, and commits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "server/connectors/connectors.h"
#include "server/coordinator/requests.h"
#include "server/coordinator/snapshot.h"
#include "storage/runtime/clock.h"
#include "storage/runtime/memory_budget.h"
#include "storage/runtime/worker_pool.h"
#include "storage/store/store.h"

namespace freshet {

// What the coordinator runs on. All of it outlives the coordinator.
struct Machinery {
  storage::Store& store;
  MemoryBudget& budget;
  WorkerPool& workers;
  Connectors& connector;
  const Clock& clock;
  size_t max_backlog_bytes =
      SIZE_MAX;  // Of the changes kept for one sink or one relation's subscribers.
};

struct Readings;
class Watches;
class SequenceCounters;

// Thread-safe, and no call waits for the loop.
class Coordinator {
 public:
  // Recovers the catalog and the jobs. Nothing runs before Start or RunEpoch.
  explicit Coordinator(const Machinery& machinery);
  ~Coordinator();  // Finishes the epoch under way, and fails the requests that still wait.

  // Runs the loop on threads of its own.
  void Start();

  // In place of Start: runs and commits one epoch on this thread. False if there was nothing to do.
  bool RunEpoch();

  // The newest published state. It never goes back, a restart included.
  SnapshotPtr Current() const;

  Readings ReadMeters() const;

  RelationId NewRelationId();
  int64_t NewRowIds(size_t count);  // The first of `count` that were never used.

  SequenceCounters& sequences();
  Watches& watches();

  void Submit(CommitRequest request, Completion done);
  void Submit(StartRequest request, Completion done);
  void Submit(FlushRequest request, Completion done);

  // Removes a job or a sequence's counter that will not be committed, with all its state.
  void Abandon(RelationId id);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// The SqlError for an exception of any kind, such as a StorageError or std::bad_alloc.
SqlError ToSqlError(const std::exception_ptr& thrown);

}  // namespace freshet
