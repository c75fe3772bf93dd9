// Locks on the keys of rows, on whole tables and on an application's own numbers. Writers hold
// theirs until their commit is published.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sql/ast/lock_mode.h"
#include "sql/plan/relation_id.h"
#include "sql/types/cancel_token.h"

namespace freshet {

// A 64-bit digest of a table and an encoded key, so a lock costs the same whatever the key. Two
// rows that collide share a lock, which may cause a needless wait but never a lost update.
enum class LockId : uint64_t {};
LockId RowLock(RelationId table, uint64_t key_hash);
LockId TableLock(RelationId table);

// What an application locks. Each database has keys of its own.
struct AdvisoryKey {
  LockId lock() const;

  RelationId database{};
  int64_t number = 0;
  bool is_pair = false;  // Made of two integers, which is never the same key as one bigint.
};

// One mode of a lock, which a session holds or waits for.
struct LockReport {
  LockId lock{};
  int32_t process_id = 0;
  LockMode mode{};
  bool granted = false;
  std::optional<AdvisoryKey> advisory;
};

class LockSet;

// Thrown in place of a wait, to a caller that has asked for that.
struct WouldWait : std::exception {};

// Thread-safe. Waiters that conflict get a lock in the order in which they asked for it, but that
// one who holds it already, or would otherwise be in a deadlock, goes first.
class LockTable {
 public:
  size_t held() const;
  size_t waiting() const;

  // All waits, and the holders of advisory locks and of `others`, at one moment.
  std::vector<LockReport> Report(std::span<const LockId> others) const;

  // The sessions that the given one waits for, ascending.
  std::vector<int32_t> BlockersOf(int32_t process_id) const;

 private:
  friend class LockSet;

  using Modes = uint8_t;  // A bit for each LockMode.

  struct Grant {
    LockSet* owner;
    Modes modes;
  };

  struct Request {
    LockSet* owner;
    LockId lock;
    LockMode mode;
    Modes excluded;                                 // What no other party may hold.
    std::string_view wait_event = "transactionid";  // As pg_stat_activity names it.
    bool skips_queue = false;
  };

  // A lock with several holders, or with waiters.
  struct Crowd {
    std::vector<Grant> grants;
    std::vector<Request*> queue;
  };

  enum class Outcome : uint8_t { kGranted, kHeldBefore, kBusy };

  Outcome TryGrant(Request& request);
  void Wait(Request& request, std::unique_lock<std::mutex>& guard, const CancelToken& cancel);
  std::vector<const LockSet*> Blockers(const Request& request, bool counts_queue) const;
  std::vector<Request*> FindCycle(const Request& request, bool counts_queue) const;
  void ResolveDeadlock(Request& request);
  void LeaveQueue(Request& request);
  void HandOn(LockId lock);
  void Release(const LockSet& owner, LockId lock, LockMode mode);
  void ReportHolders(LockId lock, std::vector<LockReport>& reports) const;

  mutable std::mutex mutex_;  // Guards the rest, and what each LockSet waits for.

  // A lock that is held is in one of the two.
  absl::flat_hash_map<LockId, Grant> sole_;
  absl::flat_hash_map<LockId, Crowd> crowds_;

  absl::flat_hash_map<LockId, AdvisoryKey> advisory_keys_;  // Of those that are held.
};

// The locks of one transaction or session, released when this is destroyed. A session's set and
// that of its transaction are one party: they never wait for each other. Used by one thread at a
// time.
class LockSet {
 public:
  // `session` outlives this. It may be any set of the party.
  explicit LockSet(LockTable& table, LockSet* session = nullptr)
      : table_(table), party_(session != nullptr ? session->party_ : *this) {}
  ~LockSet();
  LockSet(const LockSet&) = delete;
  LockSet& operator=(const LockSet&) = delete;

  // While it is, Acquire and the others throw WouldWait.
  void set_impatient(bool impatient) { impatient_ = impatient; }
  bool is_impatient() const { return impatient_; }

  // Names the party in reports. Due before it takes a lock.
  void set_process_id(int32_t process_id) { party_.process_id_ = process_id; }

  // For each wait of the party. Zero for none.
  void set_timeout(std::chrono::milliseconds timeout) { party_.timeout_ = timeout; }

  // Takes each in turn, waiting for those who hold it in a mode that conflicts. Throws when
  // cancelled, 55P03 after the timeout, or 40P01 if the wait could never end; those taken until
  // then stay taken. A foreign key takes its parent row kForKeyShare.
  void Acquire(std::span<const LockId> locks, const CancelToken& cancel,
               LockMode mode = LockMode::kForUpdate);
  bool TryAcquire(LockId lock, LockMode mode);  // False in place of a wait.

  void Acquire(const AdvisoryKey& key, const CancelToken& cancel, LockMode mode);
  bool TryAcquire(const AdvisoryKey& key, LockMode mode);

  // Likewise for a table. False if it was held so before.
  bool LockWholeTable(RelationId table, LockMode mode, const CancelToken& cancel);
  bool ShareTable(RelationId table, const CancelToken& cancel);  // As its writers do.
  bool OwnTable(RelationId table, const CancelToken& cancel);
  bool TryLockWholeTable(RelationId table, LockMode mode);  // False in place of a wait.
  bool OwnsTable(RelationId table) const;

  // Makes all others wait, but does not wait for those that share the table already.
  void CloseTable(RelationId table, const CancelToken& cancel);

  // A lock counts once for each mode.
  size_t size() const { return held_.size(); }
  bool empty() const { return held_.empty(); }
  void ReleaseAllBut(size_t first_count);
  void Release(LockId lock, LockMode mode);  // It is held. Those taken later move up a place.

  size_t bytes() const;  // Here and in the table.

 private:
  friend class LockTable;

  struct OwnedTable {
    RelationId id;
    size_t held_count;  // It is owned while at least so many are held.
  };

  void MakeRoom(size_t more);
  bool Take(LockTable::Request request, std::unique_lock<std::mutex>& guard,
            const CancelToken& cancel);
  bool TryTake(LockId lock, LockMode mode);

  LockTable& table_;
  LockSet& party_;
  std::vector<LockId> held_;
  std::vector<LockMode> held_modes_;  // One for each of `held_`.
  std::vector<OwnedTable> owned_tables_;
  bool impatient_ = false;

  // Only the party's are used.
  int32_t process_id_ = 0;
  std::chrono::milliseconds timeout_{};
  LockTable::Request* awaited_ = nullptr;
  std::condition_variable granted_;
};

}  // namespace freshet
