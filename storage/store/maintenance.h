// Decides when runs are merged, folded and spilled, and does it. docs/storage.md has the policy.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>

#include "storage/runtime/clock.h"
#include "storage/runtime/memory_budget.h"
#include "storage/store/bulk_files.h"
#include "storage/store/commit_log.h"
#include "storage/store/keyed_layout.h"
#include "storage/store/layer_stacks.h"

namespace freshet::storage {

// Thread-safe. All that it is given outlives it.
class Maintenance {
 public:
  Maintenance(LayerStacks& stacks, CommitLog& log, KeyedLayout& keyed, BulkFiles& bulk_files,
              MemoryBudget& budget, const Clock& clock);

  // Keeps the staged runs of `keyspace` few, and all runs within their share of memory.
  void AfterStage(KeyspaceId keyspace);

  // Publishes the oldest sealed commit. Returns whether RunDueWork should follow.
  [[nodiscard]] bool Publish();

  // Folds, merges and deletes whatever is due. Returns how soon more will be, if nothing happens.
  std::optional<std::chrono::steady_clock::duration> RunDueWork();

  void Fold();
  void FoldIfLarge();
  void OnFold(std::function<void()> callback);

 private:
  bool IsLarge() const;
  std::optional<std::chrono::steady_clock::duration> TimeUntilOld() const;
  void FoldLocked();
  bool MergePublished();
  void MergeStaged(KeyspaceId keyspace);
  void RelievePressure();
  void DeleteDeadData();
  void NotifyFolded();

  LayerStacks& stacks_;
  CommitLog& log_;
  KeyedLayout& keyed_;
  BulkFiles& bulk_files_;
  MemoryBudget& budget_;
  const Clock& clock_;
  const size_t share_bytes_;
  const MergeLimits merge_limits_;

  // Of the oldest commit that no fold has begun on.
  std::atomic<std::chrono::steady_clock::time_point> unfolded_since_;

  std::mutex published_mutex_;  // Held to fold or merge published layers.
  std::mutex staged_mutex_;     // Held to spill or merge staged ones.
  std::mutex reclaim_mutex_;    // Held to reclaim.
  std::mutex callback_mutex_;   // Guards `on_fold_`, and is held while it runs.
  std::function<void()> on_fold_;
};

}  // namespace freshet::storage
