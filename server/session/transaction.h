// One transaction: what it sees, what it has changed, and the locks that it holds.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "server/coordinator/snapshot.h"
#include "server/session/lock_table.h"
#include "server/session/pending_writes.h"
#include "server/session/services.h"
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
  explicit Transaction(const Services& services);
  ~Transaction();

  TimestampTz start_time() const { return start_time_; }
  bool has_read() const { return has_read_; }
  bool keeps_snapshot() const { return kept_snapshot_ != nullptr; }

  // Whether ending it is instant, because there is nothing to commit, undo or release.
  bool untouched() const { return writes_.empty() && catalog_changes_.empty() && locks_.empty(); }

  // The newest version; or with `repeatable`, the one that the first call gave.
  ReadView Read(bool repeatable);

  // A relation's rows in `snapshot`, with the writes of the statements that have ended. For an
  // index, that is with what its job will make of them.
  storage::KeyspaceView Rows(const Snapshot& snapshot, RelationId relation);

  LockSet& locks() { return locks_; }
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

  // Returns once the changes are durable and visible. It cannot be cancelled, since the outcome
  // would then be unknown.
  void Commit();

 private:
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
  LockSet locks_;
  Reservation memory_;
};

}  // namespace freshet
