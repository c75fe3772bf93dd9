// Locks on the keys of rows and on whole tables, which writers hold until their commit is
// published.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "sql/plan/relation_id.h"
#include "sql/types/cancel_token.h"

namespace freshet {

// A 64-bit digest of a table and an encoded key, so a lock costs the same whatever the key. Two
// rows that collide share a lock, which may cause a needless wait but never a lost update.
enum class LockId : uint64_t {};
LockId RowLock(RelationId table, uint64_t key_hash);

class LockSet;

// Thread-safe. Waiters get a lock in the order in which they asked for it.
class LockTable {
 public:
  size_t held() const;
  size_t waiting() const;

 private:
  friend class LockSet;

  void Acquire(LockSet& owner, std::span<const LockId> locks, const CancelToken& cancel);
  void Wait(LockSet& owner, LockId lock, std::unique_lock<std::mutex>& guard,
            const CancelToken& cancel);
  void CheckForDeadlock(LockSet& owner);
  void Share(LockSet& owner, RelationId table, const CancelToken& cancel);
  void WaitForSharers(LockSet& owner, RelationId table, const CancelToken& cancel);
  void StopSharing(LockSet& owner);
  void HandOn(LockId lock);
  void LeaveQueue(LockSet& owner, LockId lock);
  void Release(std::span<const LockId> locks);

  mutable std::mutex mutex_;  // Guards the rest, and what each LockSet waits for.
  absl::flat_hash_map<LockId, LockSet*> holders_;
  absl::flat_hash_map<LockId, std::deque<LockSet*>> queues_;  // None is empty.

  // To own a table is to hold its lock, which new sharers must pass through, and outlast the old.
  absl::flat_hash_map<RelationId, std::vector<LockSet*>> sharers_;  // None is empty.
  size_t owners_waiting_ = 0;
};

// The locks of one transaction, released when this is destroyed. Used by one thread at a time.
class LockSet {
 public:
  explicit LockSet(LockTable& table) : table_(table) {}
  ~LockSet();
  LockSet(const LockSet&) = delete;
  LockSet& operator=(const LockSet&) = delete;

  // Takes each in turn, waiting for its holder. Throws when cancelled, or 40P01 if the wait could
  // never end; those taken until then stay taken.
  void Acquire(std::span<const LockId> locks, const CancelToken& cancel) {
    table_.Acquire(*this, locks, cancel);
  }

  // Likewise for a table, which many may share or one may own. False if it was held so before.
  bool ShareTable(RelationId table, const CancelToken& cancel);
  bool OwnTable(RelationId table, const CancelToken& cancel);
  bool OwnsTable(RelationId table) const;

  // Makes new sharers and owners wait, but does not wait for those that share the table already.
  void CloseTable(RelationId table, const CancelToken& cancel);

  // Shares do not count.
  size_t size() const { return held_.size(); }
  bool empty() const { return held_.empty(); }
  void ReleaseAllBut(size_t first_count);

  size_t bytes() const;  // Here and in the table.

 private:
  friend class LockTable;

  LockTable& table_;
  std::vector<LockId> held_;
  std::vector<RelationId> shared_tables_;
  std::vector<RelationId> owned_tables_;
  std::optional<LockId> awaited_;
  std::optional<RelationId> awaited_sharers_;
  std::condition_variable granted_;
};

}  // namespace freshet
