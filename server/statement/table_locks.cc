#include "server/statement/table_locks.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "sql/access/authorize.h"
#include "sql/binder/lookup.h"
#include "sql/catalog/comments.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/index.h"
#include "sql/catalog/keyspaces.h"

namespace freshet {
namespace {

// All that a writer of the table must obey.
std::vector<RelationPtr> RulesOf(RelationId table, const Catalog& catalog) {
  std::vector<RelationPtr> rules = catalog.IndexesOf(table);
  std::erase_if(rules, [](const RelationPtr& index) { return !RestrictsWrites(*index); });
  rules.push_back(catalog.Find(table));
  for (RelationPtr& referrer : catalog.ReferrersOf(table)) rules.push_back(std::move(referrer));
  return rules;
}

// A source is listed as a table, so pg_dump locks it.
bool IsLockable(const Relation& relation) {
  return relation.kind == RelationKind::kTable || relation.kind == RelationKind::kView ||
         relation.kind == RelationKind::kSource;
}

void LockAsAsked(const Relation& relation, const ast::LockTables& lock,
                 const StatementContext& context) {
  LockSet& locks = context.transaction.locks();
  if (!lock.nowait) {
    locks.LockWholeTable(relation.id, lock.mode, context.cancel);
  } else if (!locks.TryLockWholeTable(relation.id, lock.mode)) {
    throw SqlError(SqlState::kLockNotAvailable,
                   fmt::format("could not obtain lock on relation \"{}\"", relation.name));
  }
}

}  // namespace

bool RulesAreCurrent(const Relation& table, const StatementContext& context) {
  const CatalogPtr& seen = context.view.snapshot->catalog;
  const CatalogPtr newest = context.services.coordinator.Current()->catalog;
  if (newest == seen || RulesOf(table.id, *newest) == RulesOf(table.id, *seen)) return true;
  if (!context.transaction.keeps_snapshot()) return false;
  const auto says_the_same = [](const RelationPtr& first, const RelationPtr& second) {
    return first != nullptr && second != nullptr && DifferOnlyInComments(*first, *second);
  };
  if (std::ranges::equal(RulesOf(table.id, *newest), RulesOf(table.id, *seen), says_the_same))
    return true;
  throw SerializationFailure();
}

bool LockNamedTables(const ast::LockTables& lock, const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  for (const ast::QualifiedName& name : lock.tables) {
    const RelationPtr named = ResolveRelation(name, catalog);
    if (!IsLockable(*named)) {
      throw SqlError(SqlState::kWrongObjectType,
                     fmt::format("cannot lock relation \"{}\"", named->name))
          .WithDetail(
              fmt::format("This operation is not supported for {}s.", KindName(named->kind)));
    }
    RequireRightToLock(*named, lock.mode, catalog);
    for (const RelationId id : WithInputs({named->id}, catalog)) {
      const RelationPtr relation = catalog.Find(id);
      if (!IsLockable(*relation)) continue;
      LockAsAsked(*relation, lock, context);
      // This is the lock of a writer, whose first write will not ask again.
      if (lock.mode == LockMode::kRowExclusive && !RulesAreCurrent(*relation, context))
        return false;
    }
  }
  return context.transaction.keeps_snapshot() ||
         context.services.coordinator.Current()->catalog == context.view.snapshot->catalog;
}

bool LockForWriting(const Relation& table, const StatementContext& context) {
  const bool is_new = context.transaction.locks().ShareTable(table.id, context.cancel);
  return !is_new || RulesAreCurrent(table, context);
}

bool LockExclusively(const Relation& relation, const StatementContext& context) {
  const bool is_new = context.transaction.locks().OwnTable(relation.id, context.cancel);
  return !is_new || (context.transaction.keeps_snapshot() && RulesAreCurrent(relation, context));
}

// Those who have written a table already need not be awaited: their commits fail if it is gone.
bool LockForDropping(const Relation& relation, const StatementContext& context) {
  context.transaction.locks().CloseTable(relation.id, context.cancel);
  return RulesAreCurrent(relation, context);
}

bool LockForDefining(const Relation& relation, const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const RelationPtr schema = catalog.Find("", relation.schema);
  if (schema != nullptr && !LockForWriting(*schema, context)) return false;
  return std::ranges::all_of(relation.depends_on, [&](RelationId id) {
    const RelationPtr input = catalog.Find(id);
    return !IsLockable(*input) || LockForWriting(*input, context);
  });
}

void CheckDependentsAreKnown(const Relation& relation, const StatementContext& context) {
  if (!context.transaction.keeps_snapshot()) return;
  const CatalogPtr newest = context.services.coordinator.Current()->catalog;
  for (const RelationPtr& dependent : newest->Dependents(relation.id)) {
    if (context.view.snapshot->catalog->Find(dependent->id) == nullptr)
      throw SerializationFailure();
  }
}

void LockRows(const Relation& table, std::span<const LockId> locks, const StatementContext& context,
              LockMode mode) {
  LockSet& held = context.transaction.locks();
  if (!held.OwnsTable(table.id)) held.Acquire(locks, context.cancel, mode);
}

bool HasChangedSince(const ReadView& view, const Snapshot& newest, RelationId relation,
                     std::span<const std::string_view> keys) {
  const storage::Version& seen = *view.snapshot->version;
  if (newest.version->number() == seen.number()) return false;

  const auto read = [&](const storage::Version& version) {
    std::vector<std::string> values(keys.size());
    version.Keyspace(RowsKeyspace(relation))
        .MultiGet(keys, [&](size_t index, std::string_view value) { values[index] = value; });
    return values;
  };
  return read(seen) != read(*newest.version);
}

SqlError SerializationFailure() {
  return {SqlState::kSerializationFailure, "could not serialize access due to concurrent update"};
}

}  // namespace freshet
