// Which layers make up each keyspace: those that are published, over them those sealed, and on top
// those staged. It does no I/O, and merges nothing large while it holds a lock.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "storage/runtime/memory_budget.h"
#include "storage/store/run_merge.h"
#include "storage/store/store.h"
#include "storage/store/version_contents.h"

namespace freshet::storage {

class SealedCommit {
 public:
  LayersByKeyspace changes;  // Emptied on publication, so that holding a commit pins no memory.
};

// Neighbouring layers of one keyspace, picked to be rewritten as one.
struct LayerGroup {
  KeyspaceId keyspace{};
  Layers layers;
};

// Thread-safe.
class LayerStacks {
 public:
  LayerStacks(std::shared_ptr<const Base> base, MemoryBudget& budget);

  KeyspaceView Head(KeyspaceId keyspace) const;
  VersionPtr Current() const;

  void Stage(KeyspaceId keyspace, LayerPtr layer);
  void Discard(KeyspaceId keyspace);
  size_t staged_memory_bytes() const;

  // Staged layers may be sealed or discarded while they are rewritten; then nothing is replaced.
  std::optional<LayerGroup> ChooseStagedMerge(KeyspaceId keyspace, const MergeLimits& limits) const;
  std::optional<LayerGroup> ChooseSpill() const;
  void ReplaceStaged(const LayerGroup& group, const LayerPtr& replacement);

  std::shared_ptr<SealedCommit> Seal();
  bool IsNextToPublish(const SealedCommit& commit) const;

  // Makes the oldest sealed commit part of a new Version, merging within `limits` as it does.
  VersionPtr PublishNext(const MergeLimits& limits, std::vector<KeyspaceId>& changed);

  // A claim keeps the published layers as they are, though more may come on top, until one of the
  // three calls below ends it. There is one claim at a time.
  VersionPtr ClaimAll();
  std::optional<LayerGroup> ClaimMerge(const MergeLimits& limits);
  void FinishFold(std::shared_ptr<const Base> base);
  void FinishMerge(const LayerGroup& group, const LayerPtr& replacement);
  void AbandonClaim();

 private:
  void Charge(const Layer& layer) const;
  void AddPublished(KeyspaceId keyspace, const Layers& added, const MergeLimits& limits,
                    Version::Contents& contents) const;
  void Install(Version::Contents contents);

  MemoryBudget& budget_;

  // Held from reading `current_` to replacing it, and taken before `mutex_`. Guards `claimed_`.
  std::mutex publish_mutex_;
  std::map<KeyspaceId, size_t> claimed_;  // How many of the oldest layers.

  mutable std::mutex mutex_;  // Guards all below.
  VersionPtr current_;
  std::deque<std::shared_ptr<SealedCommit>> sealed_;
  LayersByKeyspace staged_;
  size_t staged_memory_bytes_ = 0;
};

}  // namespace freshet::storage
