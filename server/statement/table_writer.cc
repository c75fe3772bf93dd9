#include "server/statement/table_writer.h"

#include <algorithm>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/statement/table_locks.h"
#include "server/transaction/index_entries.h"
#include "sql/binder/bind_watermark.h"
#include "sql/catalog/index.h"

namespace freshet {
namespace {

// Each old row, taken back, and directly after it the new one.
Batch InterleavedVersions(const Batch& old_rows, const Batch& new_rows) {
  const auto count = static_cast<uint32_t>(old_rows.size());
  Batch changes;
  std::vector<uint32_t> order;
  for (uint32_t row = 0; row < count; ++row) {
    order.insert(order.end(), {row, count + row});
    changes.weights.insert(changes.weights.end(), {-1, 1});
  }
  for (size_t column = 0; column < new_rows.columns.size(); ++column) {
    ColumnBuilder both(new_rows.columns[column].type(), order.size());
    both.AppendCopies(old_rows.columns[column]);
    both.AppendCopies(new_rows.columns[column]);
    changes.columns.push_back(both.Finish().Take(order));
  }
  return changes;
}

}  // namespace

TableWriter::TableWriter(const Relation& table, const StatementContext& context)
    : table_(table),
      context_(context),
      segments_(table.layout),
      keeps_changes_(HasForeignKeys(table, *context.view.catalog)) {
  if (HasPrimaryKey(table)) guards_.emplace_back(table, table, context);
  for (RelationPtr& index : context.view.catalog->IndexesOf(table.id)) {
    if (index->index.unique) {
      guards_.emplace_back(table, *index, context);
    } else if (RestrictsWrites(*index)) {
      fallible_indexes_.push_back(std::move(index));
    }
  }
}

size_t TableWriter::bytes() const {
  size_t bytes = segments_.bytes();
  for (const KeyGuard& guard : guards_) bytes += guard.bytes();
  return bytes;
}

// A stale statement still locks the rest of its rows, so that its next run is likely its last.
bool TableWriter::LockOldRows(const Batch& rows, LockMode mode) {
  const RowKeys keys = TableKeysOf(table_, rows);
  LockRows(table_, keys.LocksIn(table_.id), context_, mode);
  if (stale_) return false;

  const SnapshotPtr newest = context_.services.coordinator.Current();
  stale_ = HasChangedSince(context_.view, *newest, table_.id, keys.views());
  if (stale_ && context_.transaction.keeps_snapshot()) throw SerializationFailure();
  return !stale_;
}

void TableWriter::Insert(Batch rows) {
  for (KeyGuard& guard : guards_) {
    guard.Insert(rows);
    guard.CheckClashes();  // An INSERT vacates nothing, so it need not wait for its end.
  }
  if (keeps_changes_ && !table_.foreign_keys.empty()) changes_.inserted.push_back(rows);
  Add(std::move(rows), +1);
}

void TableWriter::Update(Batch old_rows, Batch new_rows) {
  RefuseIfAppendOnly(table_, "update");
  for (KeyGuard& guard : guards_) guard.Update(old_rows, new_rows);
  if (keeps_changes_) changes_.updated.push_back({old_rows, new_rows});
  if (table_.timing.watermark) {
    for (const RelationPtr& index : fallible_indexes_) EntriesOf(*index, new_rows);
    return segments_.Add(InterleavedVersions(old_rows, new_rows));
  }
  Add(std::move(old_rows), -1);
  Add(std::move(new_rows), +1);
}

void TableWriter::Delete(Batch rows) {
  RefuseIfAppendOnly(table_, "delete from");
  for (const KeyGuard& guard : guards_) guard.Delete(rows);
  if (keeps_changes_) changes_.deleted.push_back(rows);
  Add(std::move(rows), -1);
}

RowChanges TableWriter::Finish() {
  for (KeyGuard& guard : guards_) guard.CheckClashes();
  context_.transaction.AddWrites(table_, segments_.Finish());
  return std::move(changes_);
}

void TableWriter::Add(Batch rows, int64_t weight) {
  if (weight > 0) {
    // An error must reach the writer now, and not the index's job later.
    for (const RelationPtr& index : fallible_indexes_) EntriesOf(*index, rows);
  }
  std::ranges::fill(rows.weights, weight);
  segments_.Add(std::move(rows));
}

Batch TableColumns(const Relation& table, const Batch& rows, size_t first) {
  Batch result{.weights = rows.weights};
  result.columns.reserve(table.columns.size());
  for (const ColumnDefinition& column : table.columns)
    result.columns.push_back(rows.columns[first++].As(column.type));
  return result;
}

}  // namespace freshet
