#include "server/session/transaction.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/session/job_control.h"
#include "server/session/pending_request.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/keyspaces.h"
#include "sql/catalog/part_oids.h"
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

}  // namespace

Transaction::Transaction(const Services& services, LockSet* session_locks)
    : services_(services),
      start_time_(WallTime(services.clock)),
      locks_(services.locks, session_locks),
      memory_(services.budget, MemoryUse::kQueries) {}

Transaction::~Transaction() {
  // Newest first, so that a job goes before those that it reads.
  for (; !catalog_changes_.empty(); catalog_changes_.pop_back()) Discard(catalog_changes_.back());
}

ReadView Transaction::Read(bool repeatable) {
  SnapshotPtr snapshot = kept_snapshot_ ? kept_snapshot_ : services_.coordinator.Current();
  if (repeatable) kept_snapshot_ = snapshot;
  has_read_ = true;

  if (snapshot->catalog != base_catalog_) {
    own_catalog_ = snapshot->catalog;
    if (!catalog_changes_.empty()) {
      auto rebased = std::make_shared<Catalog>(*snapshot->catalog);
      for (const CatalogChange& change : catalog_changes_) rebased->Apply(change);
      own_catalog_ = std::move(rebased);
    }
    base_catalog_ = snapshot->catalog;
  }
  return {std::move(snapshot), own_catalog_};
}

storage::KeyspaceView Transaction::Rows(const Snapshot& snapshot, RelationId relation) {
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

void Transaction::AddWrites(const Relation& table, std::vector<WriteSegment> segments) {
  for (WriteSegment& segment : segments) writes_[table.id].Add(table.layout, std::move(segment));
  Reserve(0);
}

void Transaction::Reserve(size_t statement_bytes) {
  size_t bytes = statement_bytes + locks_.bytes();
  for (const auto& [table, writes] : writes_) bytes += writes.bytes();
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
  if (const auto own = writes_.find(after->id); own != writes_.end())
    own->second.Widen(after->layout);
}

void Transaction::Remove(RelationId relation) {
  ApplyToOwnCatalog(RemoveRelation{relation});
  writes_.erase(relation);

  const auto concerns = [&](const CatalogChange& change) { return SubjectOf(change) == relation; };
  const auto first = std::ranges::find_if(catalog_changes_, concerns);
  const bool is_own =
      first != catalog_changes_.end() && std::holds_alternative<AddRelation>(*first);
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

void Transaction::Commit() {
  if (writes_.empty() && catalog_changes_.empty()) return;
  kept_snapshot_.reset();

  CommitRequest request{.catalog_changes = catalog_changes_};
  for (auto& [table, writes] : writes_) request.writes.emplace(table, writes.Take());
  PendingRequest commit;
  services_.coordinator.Submit(std::move(request), commit.completion());
  commit.Wait();
  catalog_changes_.clear();
}

void Transaction::ApplyToOwnCatalog(const CatalogChange& change) {
  auto changed = std::make_shared<Catalog>(*own_catalog_);
  changed->Apply(change);
  own_catalog_ = std::move(changed);
}

void Transaction::Discard(const CatalogChange& uncommitted) const {
  std::vector<RelationId> abandoned;
  if (const auto* replace = std::get_if<ReplaceRelation>(&uncommitted)) {
    abandoned = SequencesOnlyIn(*replace->after, replace->before.get());
  } else if (const auto* add = std::get_if<AddRelation>(&uncommitted)) {
    const Relation& relation = *add->relation;
    abandoned = SequencesOnlyIn(relation, nullptr);
    if (RunsAsJob(relation)) abandoned.push_back(relation.id);
    if (relation.kind == RelationKind::kSource) services_.connector.Forget(relation.id);
  }
  for (const RelationId id : abandoned) services_.coordinator.Abandon(id);
}

}  // namespace freshet
