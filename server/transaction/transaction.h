// One transaction: what it sees, what it has changed, and the locks that it holds.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "server/coordinator/requests.h"
#include "server/coordinator/snapshot.h"
#include "server/transaction/deferred_checks.h"
#include "server/transaction/lock_table.h"
#include "server/transaction/pending_request.h"
#include "server/transaction/pending_writes.h"
#include "server/transaction/services.h"
#include "server/transaction/upstream_claims.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

// What one statement reads.
struct ReadView {
  SnapshotPtr snapshot;
  CatalogPtr catalog;  // The snapshot's, with the transaction's own DDL.
};

// Nothing of it shows to others before Commit. Destroying it without one rolls it back.
class Transaction {
 public:
  // A moment to which the transaction can go back.
  struct Mark {
    size_t undo_count = 0;
    size_t lock_count = 0;
    size_t change_count = 0;
    CatalogPtr base_catalog;
    CatalogPtr own_catalog;
    size_t claim_count = 0;
    size_t late_removal_count = 0;
  };

  // `session_locks` are those of its session, which outlive it.
  explicit Transaction(const Services& services, LockSet* session_locks = nullptr);
  ~Transaction();

  TimestampTz start_time() const { return start_time_; }
  bool has_read() const { return has_read_; }
  bool keeps_snapshot() const { return kept_snapshot_ != nullptr; }

  // Whether ending it is instant, because there is nothing to commit, undo or release.
  bool untouched() const {
    return writes_.empty() && catalog_changes_.empty() && locks_.empty() &&
           late_removals_.empty() && !has_upstream_claims();
  }

  // Whether rolling back may wait on a captured database.
  bool has_upstream_claims() const { return claims_.size() > 0; }

  // The newest version; or with `repeatable`, the one that the first call gave.
  ReadView Read(bool repeatable);

  // A relation's rows in `snapshot`, with the writes of the statements that have ended. For an
  // index, that is with what its job will make of them.
  storage::KeyspaceView Rows(const Snapshot& snapshot, RelationId relation);

  // The same for a reader of keys that it has locked, which Commit need not check.
  storage::KeyspaceView LockedRows(const Snapshot& snapshot, RelationId relation);

  // From now on, Commit fails with 40001 if the transaction has changed something, and another
  // has changed a table that it read since its snapshot. Rows notes its own reads.
  void MakeSerializable() { serializable_ = true; }
  void NoteRead(RelationId relation);

  // Setting one takes constant time. Going back to one spoils those that were set after it.
  Mark SetMark();
  void UndoChanges(const Mark& mark);  // The locks stay.
  void ForgetMarks();

  bool has_written(RelationId table) const { return writes_.contains(table); }
  const std::vector<CatalogChange>& catalog_changes() const { return catalog_changes_; }

  LockSet& locks() { return locks_; }
  DeferredChecks& deferred() { return deferred_; }
  void AddWrites(const Relation& table, std::vector<WriteSegment> segments);

  // Counts the locks, the writes and what the running statement holds against the memory budget.
  // Throws 53200 past it.
  void Reserve(size_t statement_bytes);

  // These change the catalog of the last Read, and throw as Catalog::Apply does. The job of an
  // added relation is abandoned unless the transaction commits with it.
  void Add(const RelationPtr& relation);
  void Replace(const RelationPtr& before, const RelationPtr& after);
  void Remove(RelationId relation);
  const CatalogPtr& catalog() const { return own_catalog_; }

  // What the connector has made upstream for the relation is released unless it is committed.
  void NotePrepared(const Relation& relation) { claims_.Add(relation, *own_catalog_); }

  // A job's list of late rows, less those that this transaction has removed.
  storage::KeyspaceView LateRows(const Snapshot& snapshot, RelationId job) const;
  void RemoveLateRows(LateRowRemoval removal);

  // For a sink into a table: its position commits with the rows.
  void NoteDelivered(DeliveryReport report) { deliveries_.push_back(std::move(report)); }

  // Returns once the changes are durable and visible. It cannot be cancelled, since the outcome
  // would then be unknown. Gives a warning for each thing that it could not release upstream.
  std::vector<SqlError> Commit();

  // What the destructor does, for a caller that can pass warnings on. Nothing may follow it.
  std::vector<SqlError> Rollback();

  // The first half of Commit. `done` is called, on any thread, when the rest need not wait.
  void StartCommit(std::function<void()> done);

 private:
  // Takes back one change to a table's pending writes.
  struct Undo {
    RelationPtr table;                   // As it was defined then.
    size_t rows = 0;                     // How many changes it had.
    std::optional<PendingWrites> whole;  // All of them, if they were dropped or widened.
  };

  void KeepForUndo(RelationPtr table);
  std::vector<RelationId> TablesRead() const;
  std::vector<SqlError> SettleClaims(size_t keep, bool goes_on);
  void ApplyToOwnCatalog(const CatalogChange& change);
  void Discard(const CatalogChange& uncommitted) const;

  const Services& services_;
  TimestampTz start_time_;
  bool has_read_ = false;
  SnapshotPtr kept_snapshot_;

  std::vector<CatalogChange> catalog_changes_;
  CatalogPtr base_catalog_;
  CatalogPtr own_catalog_;  // `base_catalog_` with `catalog_changes_`.

  std::map<RelationId, PendingWrites> writes_;

  bool has_marks_ = false;
  size_t marked_changes_ = 0;  // So many of `catalog_changes_` may yet be gone back to.
  std::vector<Undo> undo_;
  size_t undo_bytes_ = 0;

  DeferredChecks deferred_;
  UpstreamClaims claims_;
  std::vector<DeliveryReport> deliveries_;
  std::vector<LateRowRemoval> late_removals_;

  bool serializable_ = false;
  std::set<RelationId> read_;

  std::optional<PendingRequest> commit_;

  LockSet locks_;
  Reservation memory_;
};

}  // namespace freshet
