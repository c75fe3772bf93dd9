#include "server/transaction/transaction.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/keyspaces.h"
#include "sql/catalog/part_oids.h"
#include "sql/catalog/sequences.h"
#include "sql/catalog/temporary.h"
#include "sql/types/wall_time.h"

namespace freshet {
namespace {

RelationId SubjectOf(const CatalogChange& change) {
  const RelationPtr defined = DefinedBy(change);
  return defined != nullptr ? defined->id : std::get<RemoveRelation>(change).id;
}

RelationPtr Numbered(const RelationPtr& relation, const Services& services) {
  return WithNumberedParts(relation, [&services] { return services.coordinator.NewRelationId(); });
}

// Those that were created ON COMMIT DROP.
void DropTablesOfTransaction(Transaction& transaction) {
  std::vector<RelationId> tables;
  for (const CatalogChange& change : transaction.catalog_changes()) {
    const auto* added = std::get_if<AddRelation>(&change);
    if (added != nullptr && added->relation->on_commit == OnCommit::kDrop)
      tables.push_back(added->relation->id);
  }
  for (const RelationId table : tables) {
    for (const CatalogChange& removal : RemovalWithDependents(table, *transaction.catalog()))
      transaction.Remove(SubjectOf(removal));
  }
}

}  // namespace

Transaction::Transaction(const Services& services, LockSet* session_locks)
    : services_(services),
      start_time_(WallTime(services.clock)),
      locks_(services.locks, session_locks),
      memory_(services.budget, MemoryUse::kQueries) {}

Transaction::~Transaction() { Rollback(); }

std::vector<SqlError> Transaction::Rollback() {
  // Newest first, so that a job goes before those that it reads.
  for (; !catalog_changes_.empty(); catalog_changes_.pop_back()) Discard(catalog_changes_.back());
  return SettleClaims(0, /*goes_on=*/false);
}

ReadView Transaction::Read(bool repeatable) {
  SnapshotPtr snapshot = kept_snapshot_ ? kept_snapshot_ : services_.coordinator.Current();
  if (repeatable) kept_snapshot_ = snapshot;
  has_read_ = true;

  if (snapshot->catalog != base_catalog_) {
    if (catalog_changes_.empty()) {
      own_catalog_ = snapshot->catalog;
    } else {
      auto rebased = std::make_shared<Catalog>(*snapshot->catalog);
      for (const CatalogChange& change : catalog_changes_) rebased->Apply(change);
      own_catalog_ = std::move(rebased);
    }
    base_catalog_ = snapshot->catalog;
  }
  return {std::move(snapshot), own_catalog_};
}

storage::KeyspaceView Transaction::Rows(const Snapshot& snapshot, RelationId relation) {
  NoteRead(relation);
  return LockedRows(snapshot, relation);
}

storage::KeyspaceView Transaction::LockedRows(const Snapshot& snapshot, RelationId relation) {
  if (!HasRows(snapshot, relation)) return {};
  storage::KeyspaceView committed = snapshot.version->Keyspace(RowsKeyspace(relation));
  if (writes_.empty()) return committed;
  if (const auto own = writes_.find(relation); own != writes_.end())
    return own->second.Over(std::move(committed));

  const RelationPtr index = own_catalog_->Find(relation);
  if (index == nullptr || index->kind != RelationKind::kIndex) return committed;
  const auto own = writes_.find(index->index.parent);
  if (own == writes_.end()) return committed;
  return own->second.OverIndex(*index, std::move(committed));
}

void Transaction::NoteRead(RelationId relation) {
  if (serializable_) read_.insert(relation);
}

// A view or an index changes only when one of its tables does, or one of its sources.
std::vector<RelationId> Transaction::TablesRead() const {
  std::vector<RelationId> tables;
  const Catalog& seen = *base_catalog_;
  for (const RelationId id : WithInputs(WithInputs(read_, *own_catalog_), seen)) {
    const RelationPtr relation = seen.Find(id);
    if (relation != nullptr && relation->kind == RelationKind::kTable) tables.push_back(id);
  }
  return tables;
}

Transaction::Mark Transaction::SetMark() {
  has_marks_ = true;
  marked_changes_ = catalog_changes_.size();
  return {undo_.size(), locks_.size(),  catalog_changes_.size(), base_catalog_,
          own_catalog_, claims_.size(), late_removals_.size()};
}

void Transaction::UndoChanges(const Mark& mark) {
  // Only the oldest cut of each table is made, however many statements wrote it.
  std::map<RelationId, Undo> cuts;
  for (; undo_.size() > mark.undo_count; undo_.pop_back()) {
    Undo& undo = undo_.back();
    const RelationId table = undo.table->id;
    if (undo.whole) {
      undo_bytes_ -= undo.whole->bytes();
      writes_[table] = std::move(*undo.whole);
      cuts.erase(table);
    } else {
      cuts[table] = std::move(undo);
    }
  }
  for (const auto& [table, cut] : cuts) {
    if (cut.rows == 0) {
      writes_.erase(table);
    } else {
      writes_.at(table).Truncate(cut.table->layout, cut.rows);
    }
  }

  late_removals_.resize(mark.late_removal_count);
  marked_changes_ = mark.change_count;
  if (catalog_changes_.size() > mark.change_count) {
    for (; catalog_changes_.size() > mark.change_count; catalog_changes_.pop_back())
      Discard(catalog_changes_.back());
    // Without changes of its own, the transaction sees the catalog that it last read.
    if (!catalog_changes_.empty()) base_catalog_ = mark.base_catalog;
    own_catalog_ = catalog_changes_.empty() ? base_catalog_ : mark.own_catalog;
  }
  SettleClaims(mark.claim_count, /*goes_on=*/true);
}

// The locks are still held, so nobody else has begun to rely on what this releases.
std::vector<SqlError> Transaction::SettleClaims(size_t keep, bool goes_on) {
  if (claims_.size() <= keep) return {};
  const CatalogPtr committed = services_.coordinator.Current()->catalog;
  if (!goes_on) return claims_.Settle(keep, {committed.get()}, services_.connector);
  return claims_.Settle(keep, {committed.get(), own_catalog_.get()}, services_.connector);
}

void Transaction::ForgetMarks() {
  has_marks_ = false;
  marked_changes_ = 0;
  undo_.clear();
  undo_bytes_ = 0;
}

// Due before the table's pending writes are dropped or widened.
void Transaction::KeepForUndo(RelationPtr table) {
  if (!has_marks_ || table == nullptr) return;
  const auto own = writes_.find(table->id);
  if (own == writes_.end()) return;
  undo_.push_back({.table = std::move(table), .whole = own->second});
  undo_bytes_ += own->second.bytes();
}

void Transaction::AddWrites(const Relation& table, std::vector<WriteSegment> segments) {
  if (has_marks_ && !segments.empty())
    undo_.push_back({own_catalog_->Find(table.id), writes_[table.id].rows()});
  for (WriteSegment& segment : segments) writes_[table.id].Add(table.layout, std::move(segment));
  Reserve(0);
}

storage::KeyspaceView Transaction::LateRows(const Snapshot& snapshot, RelationId job) const {
  storage::KeyspaceView rows = snapshot.version->Keyspace(LateRowsKeyspace(job));
  for (const LateRowRemoval& removal : late_removals_) {
    if (removal.job == job) rows = rows.With(removal.run);
  }
  return rows;
}

void Transaction::RemoveLateRows(LateRowRemoval removal) {
  late_removals_.push_back(std::move(removal));
  Reserve(0);
}

void Transaction::Reserve(size_t statement_bytes) {
  size_t bytes = statement_bytes + locks_.bytes() + deferred_.bytes + undo_bytes_ +
                 undo_.capacity() * sizeof(Undo);
  for (const auto& [table, writes] : writes_) bytes += writes.bytes();
  for (const LateRowRemoval& removal : late_removals_) bytes += storage::RunBytes(*removal.run);
  if (memory_.TryResize(bytes)) return;
  throw SqlError(SqlState::kOutOfMemory, "out of memory")
      .WithDetail(fmt::format("The transaction's uncommitted changes take {} MB.", bytes >> 20))
      .WithHint("Commit in smaller transactions, or start the server with a larger --memory.");
}

void Transaction::Add(const RelationPtr& relation) {
  const RelationPtr numbered = Numbered(relation, services_);
  ApplyToOwnCatalog(AddRelation{numbered});
  catalog_changes_.emplace_back(AddRelation{numbered});
}

void Transaction::Replace(const RelationPtr& before, const RelationPtr& after) {
  const RelationPtr numbered = Numbered(after, services_);
  ApplyToOwnCatalog(ReplaceRelation{before, numbered});
  catalog_changes_.emplace_back(ReplaceRelation{before, numbered});
  if (after->layout.types.size() == before->layout.types.size()) return;
  KeepForUndo(before);
  if (const auto own = writes_.find(after->id); own != writes_.end())
    own->second.Widen(after->layout);
}

void Transaction::Remove(RelationId relation) {
  RelationPtr removed = own_catalog_->Find(relation);
  ApplyToOwnCatalog(RemoveRelation{relation});
  KeepForUndo(std::move(removed));
  writes_.erase(relation);

  const auto concerns = [&](const CatalogChange& change) { return SubjectOf(change) == relation; };
  const auto first = std::ranges::find_if(catalog_changes_, concerns);
  // What a savepoint may bring back must stay, with its job.
  const bool is_own = first != catalog_changes_.end() &&
                      std::holds_alternative<AddRelation>(*first) &&
                      first - catalog_changes_.begin() >= static_cast<ptrdiff_t>(marked_changes_);
  // A table that had a column of a type for a while could not be defined again without that type.
  const auto needs = [&](const CatalogChange& change) {
    const RelationPtr defined = DefinedBy(change);
    return defined != nullptr && std::ranges::count(defined->depends_on, relation) > 0;
  };
  if (!is_own || std::ranges::any_of(catalog_changes_, needs)) {
    catalog_changes_.emplace_back(RemoveRelation{relation});
    return;
  }
  for (const CatalogChange& change : catalog_changes_) {
    if (concerns(change)) Discard(change);
  }
  std::erase_if(catalog_changes_, concerns);
}

std::vector<SqlError> Transaction::Commit() {
  if (!commit_) StartCommit({});
  if (commit_) commit_->Wait();
  catalog_changes_.clear();
  return SettleClaims(0, /*goes_on=*/false);
}

void Transaction::StartCommit(std::function<void()> done) {
  ForgetMarks();
  DropTablesOfTransaction(*this);
  // Such a table is empty between transactions, so its pending writes are all of its rows.
  std::erase_if(writes_, [this](const auto& entry) {
    const RelationPtr table = own_catalog_->Find(entry.first);
    return table != nullptr && table->on_commit == OnCommit::kDeleteRows;
  });
  if (writes_.empty() && catalog_changes_.empty() && deliveries_.empty() &&
      late_removals_.empty()) {
    if (done) done();
    return;
  }

  for (const CatalogChange& change : catalog_changes_) {
    const CatalogPtr committed = services_.coordinator.Current()->catalog;
    if (const RelationPtr old = committed->Find(SubjectOf(change))) claims_.Add(*old, *committed);
  }
  CommitRequest request{.catalog_changes = catalog_changes_,
                        .deliveries = deliveries_,
                        .late_removals = late_removals_};
  if (!read_.empty()) {
    request.read = TablesRead();
    request.read_at = kept_snapshot_->commits;
  }
  kept_snapshot_.reset();
  for (auto& [table, writes] : writes_) request.writes.emplace(table, writes.Take());
  services_.coordinator.Submit(std::move(request), commit_.emplace().completion(std::move(done)));
}

void Transaction::ApplyToOwnCatalog(const CatalogChange& change) {
  auto changed = std::make_shared<Catalog>(*own_catalog_);
  changed->Apply(change);
  own_catalog_ = std::move(changed);
}

void Transaction::Discard(const CatalogChange& uncommitted) const {
  std::optional<RelationId> abandoned;
  if (const auto* replace = std::get_if<ReplaceRelation>(&uncommitted)) {
    abandoned = CounterOnlyIn(*replace->after, replace->before.get());
  } else if (const auto* add = std::get_if<AddRelation>(&uncommitted)) {
    const Relation& relation = *add->relation;
    abandoned = RunsAsJob(relation) ? relation.id : CounterOnlyIn(relation, nullptr);
    if (relation.feed.kind == FeedKind::kMessages) services_.connector.Forget(relation.id);
  }
  if (abandoned) services_.coordinator.Abandon(*abandoned);
}

}  // namespace freshet
