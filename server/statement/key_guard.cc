#include "server/statement/key_guard.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/statement/refused_row.h"
#include "server/statement/table_locks.h"
#include "server/transaction/index_entries.h"
#include "sql/catalog/index.h"
#include "sql/catalog/privileges.h"
#include "sql/dataflow/stored_rows.h"
#include "sql/query/keyed_rows.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

void RemoveNullKeys(const Relation& index, IndexEntries& entries) {
  const auto declared = std::span(entries.rows.columns).first(index.index.declared);
  std::vector<uint32_t> kept;
  for (uint32_t row = 0; row < entries.rows.size(); ++row) {
    if (std::ranges::any_of(declared, [row](const Column& part) { return part.IsNull(row); }))
      continue;
    entries.sources[kept.size()] = entries.sources[row];
    kept.push_back(row);
  }
  if (kept.size() == entries.rows.size()) return;
  entries.sources.resize(kept.size());
  entries.rows = entries.rows.Take(kept);
}

std::string KeyColumnNames(const Relation& table, const Relation& relation) {
  std::string names;
  const auto add = [&names](const std::string& name) {
    names += names.empty() ? name : ", " + name;
  };
  if (relation.kind == RelationKind::kTable) {
    for (const uint32_t column : table.layout.key) add(table.columns[column].name);
  }
  for (size_t i = 0; i < relation.index.declared; ++i) {
    // The table's column may have been renamed since.
    const auto* column = std::get_if<ColumnRef>(&relation.index.columns[i].node);
    add(column != nullptr ? table.columns[column->index].name : relation.columns[i].name);
  }
  return names;
}

void CheckAtHand(const storage::KeyspaceView& stored, std::span<const std::string_view> keys) {
  std::optional<std::string> bag;
  for (const std::string_view key : keys) {
    if (!stored.TryGet(key, bag)) throw WouldWait();
  }
}

}  // namespace

std::vector<std::string_view> RowKeys::views() const {
  std::vector<std::string_view> all(size());
  for (size_t index = 0; index < all.size(); ++index) all[index] = keys.keys[index];
  return all;
}

std::vector<LockId> RowKeys::LocksIn(RelationId keyed) const {
  std::vector<LockId> locks;
  locks.reserve(size());
  for (const uint64_t hash : keys.hashes) locks.push_back(RowLock(keyed, hash));
  return locks;
}

RowKeys TableKeysOf(const Relation& table, const Batch& rows) {
  Batch values = rows.Select(table.layout.key);
  HashedKeys keys(EncodeKeys(values.columns, rows.size()));
  return {std::move(values), std::move(keys), AllRows(rows.size())};
}

std::string DescribeKey(const Relation& table, const Relation& relation,
                        std::span<const Column> values, size_t row) {
  return fmt::format("({})={}", KeyColumnNames(table, relation), DescribeRow(values, row));
}

RowKeys KeyGuard::KeysOf(const Batch& rows) const {
  if (is_primary()) return TableKeysOf(table_, rows);
  IndexEntries entries = EntriesOf(keyed_, rows);
  if (keyed_.index.nulls_distinct) RemoveNullKeys(keyed_, entries);
  HashedKeys keys(EncodeStoredKeys(keyed_.layout, entries.rows));
  entries.rows.columns.resize(keyed_.index.declared);
  return {std::move(entries.rows), std::move(keys), std::move(entries.sources)};
}

LockId KeyGuard::LockOf(const RowKeys& keys, size_t index) const {
  return RowLock(keyed_.id, keys.keys.hashes[index]);
}

std::vector<std::string> KeyGuard::Holders(const RowKeys& keys, const Snapshot& newest) const {
  const std::vector<std::string_view> wanted = keys.views();
  std::vector<std::string> holders(wanted.size());
  StoredKeys(newest).MultiGet(wanted, [&](size_t index, std::string_view bag) {
    holders[index] = is_primary() ? wanted[index] : bag;
  });
  if (is_primary()) return holders;

  BagDecoder decoder;
  for (const std::string& bag : holders) decoder.Add(bag);
  const Batch found = decoder.Finish(keyed_.layout, ParentKeyColumns(keyed_, table_.layout));
  const ByteRows table_keys = EncodeKeys(found.columns, found.size());
  size_t next = 0;
  for (std::string& holder : holders) {
    if (!holder.empty()) holder = table_keys[next++];
  }
  return holders;
}

void KeyGuard::Insert(const Batch& rows) {
  RowKeys keys = KeysOf(rows);
  if (keys.size() == 0) return;
  const size_t first_number = claimed_.size();
  const std::vector<uint32_t> numbers = claimed_.Insert(keys.keys, AllRows(keys.size()));
  for (size_t index = 0; index < numbers.size(); ++index) {
    if (numbers[index] != first_number + index)
      throw RefusedRow(Duplicate(keys, index), keys.sources[index]);
  }

  Lock(keys, kClaimingMode);
  const SnapshotPtr newest = context_.services.coordinator.Current();
  std::vector<std::string_view> wanted = keys.views();
  std::vector<uint32_t> taken;
  const storage::KeyspaceView stored = StoredKeys(*newest);
  if (context_.transaction.locks().is_impatient()) CheckAtHand(stored, wanted);
  stored.MultiGet(wanted, [&](size_t index, std::string_view /*bag*/) {
    taken.push_back(static_cast<uint32_t>(index));
  });

  if (context_.transaction.keeps_snapshot()) {
    // A row that was deleted since would stay in the snapshot, beside the new one of its key.
    for (const uint32_t index : taken) wanted[index] = {};
    std::erase(wanted, std::string_view());
    if (HasChangedSince(context_.view, *newest, keyed_.id, wanted)) throw SerializationFailure();
  }
  if (taken.empty()) return;

  std::ranges::sort(taken);
  clash_bytes_ +=
      keys.values.bytes() + keys.keys.keys.offsets.back() + 3 * sizeof(size_t) * keys.size();
  clashes_.push_back({std::move(keys), std::move(taken)});
}

void KeyGuard::Update(const Batch& old_rows, const Batch& new_rows) {
  const std::vector<uint32_t> columns = ColumnsThatMatter();
  const ByteRows before = EncodeRows(old_rows.Select(columns).columns, old_rows.size());
  const ByteRows after = EncodeRows(new_rows.Select(columns).columns, new_rows.size());
  std::vector<uint32_t> moved;
  for (uint32_t row = 0; row < old_rows.size(); ++row) {
    if (before[row] != after[row]) moved.push_back(row);
  }
  if (moved.empty()) return;

  // Until now these rows were locked in a mode that lets others rely on their keys.
  const Batch moving = old_rows.Take(moved);
  if (!is_primary()) KeyGuard(table_, table_, context_).Lock(TableKeysOf(table_, moving));
  const RowKeys old_keys = KeysOf(moving);
  Lock(old_keys);
  vacated_.Insert(old_keys.keys, AllRows(old_keys.size()));
  Insert(new_rows.Take(moved));
}

void KeyGuard::Delete(const Batch& rows) const {
  if (!is_primary()) Lock(KeysOf(rows));
}

void KeyGuard::CheckClashes() {
  for (const Clash& clash : clashes_) {
    const std::vector<uint32_t> vacated = vacated_.Find(clash.keys.keys, clash.taken);
    for (size_t index = 0; index < vacated.size(); ++index) {
      if (vacated[index] != KeyIndex::kAbsent) continue;
      const uint32_t key = clash.taken[index];
      throw RefusedRow(Duplicate(clash.keys, key), clash.keys.sources[key]);
    }
  }
  clashes_.clear();
  clash_bytes_ = 0;
}

void KeyGuard::Lock(const RowKeys& keys, LockMode mode) const {
  LockRows(table_, keys.LocksIn(keyed_.id), context_, mode);
}

storage::KeyspaceView KeyGuard::StoredKeys(const Snapshot& newest) const {
  if (!is_primary()) {
    const auto job = newest.jobs->find(keyed_.id);
    if (job == newest.jobs->end()) return {};  // It has just been dropped.
    if (job->second.state != JobState::kLive) {
      throw SqlError(
          SqlState::kObjectNotInPrerequisiteState,
          fmt::format("could not check unique index \"{}\", which is not live", keyed_.name))
          .WithHint("freshet.jobs shows why.");
    }
  }
  return context_.transaction.LockedRows(newest, keyed_.id);
}

std::vector<uint32_t> KeyGuard::ColumnsThatMatter() const {
  if (is_primary()) return table_.layout.key;
  std::vector<uint32_t> columns;
  for (uint32_t column = 0; column < table_.columns.size(); ++column) {
    if (IndexReadsColumn(keyed_, column)) columns.push_back(column);
  }
  return columns;
}

SqlError KeyGuard::Duplicate(const RowKeys& keys, size_t index) const {
  // A savepoint lets the transaction act on what the error tells it, without the lock.
  context_.transaction.NoteRead(table_.id);
  const std::string& name = is_primary() ? table_.key_name : keyed_.name;
  const Catalog& catalog = *context_.view.catalog;
  std::string detail;
  if (HasPrivilege(catalog, catalog.viewpoint().role, table_, privilege::kSelect)) {
    detail = fmt::format("Key {} already exists.",
                         DescribeKey(table_, keyed_, keys.values.columns, index));
  }
  return SqlError(SqlState::kUniqueViolation,
                  fmt::format("duplicate key value violates unique constraint \"{}\"", name))
      .WithDetail(std::move(detail))
      .About({.schema = table_.schema, .table = table_.name, .constraint = name});
}

}  // namespace freshet
