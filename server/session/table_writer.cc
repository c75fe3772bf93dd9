#include "server/session/table_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/key_index.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

// The table's columns, which start at `first` in `rows`, with every row given `weight`.
Batch AsChanges(const Relation& table, const Batch& rows, size_t first, int64_t weight) {
  Batch changes{.weights = std::vector<int64_t>(rows.size(), weight)};
  changes.columns.reserve(table.columns.size());
  for (const ColumnDefinition& column : table.columns) {
    changes.columns.push_back(rows.columns[first++].As(column.type));
  }
  return changes;
}

HashedKeys KeysOf(const Relation& table, const Batch& rows) {
  return HashedKeys(EncodeKeys(rows.Select(table.layout.key).columns, rows.size()));
}

std::vector<std::string_view> Pick(const HashedKeys& keys, std::span<const uint32_t> rows) {
  std::vector<std::string_view> picked;
  picked.reserve(rows.size());
  for (const uint32_t row : rows) picked.push_back(keys.keys[row]);
  return picked;
}

void CheckNotNull(const Relation& table, const Batch& rows) {
  // PostgreSQL names the first column of the first row that fails.
  size_t bad_row = rows.size();
  const ColumnDefinition* bad_column = nullptr;
  for (size_t index = 0; index < table.columns.size(); ++index) {
    const Column& column = rows.columns[index];
    if (!table.columns[index].not_null || column.null_bits() == nullptr) continue;
    for (size_t row = 0; row < bad_row; ++row) {
      if (!column.IsNull(row)) continue;
      bad_row = row;
      bad_column = &table.columns[index];
    }
  }
  if (bad_column == nullptr) return;

  const size_t visible = table.columns.size() - (HasPrimaryKey(table) ? 0 : 1);
  const std::string row = DescribeRow(std::span(rows.columns).first(visible), bad_row);
  throw SqlError(SqlState::kNotNullViolation,
                 fmt::format(R"(null value in column "{}" of relation "{}" violates not-null )"
                             "constraint",
                             bad_column->name, table.name))
      .WithDetail(fmt::format("Failing row contains {}.", row));
}

SqlError DuplicateKey(const Relation& table, std::span<const Column> key_columns, size_t row) {
  std::string names;
  for (const uint32_t column : table.layout.key) {
    names += names.empty() ? "" : ", ";
    names += table.columns[column].name;
  }
  return SqlError(
             SqlState::kUniqueViolation,
             fmt::format("duplicate key value violates unique constraint \"{}_pkey\"", table.name))
      .WithDetail(fmt::format("Key ({})={} already exists.", names, DescribeRow(key_columns, row)));
}

SqlError SerializationFailure() {
  return {SqlState::kSerializationFailure, "could not serialize access due to concurrent update"};
}

class TableWriter {
 public:
  TableWriter(const Relation& table, const StatementContext& context)
      : table_(table), context_(context), segments_(table.layout) {}

  void Insert(Batch rows);
  void Update(const Batch& rows);
  void Delete(const Batch& rows);

  bool stale() const { return stale_; }
  size_t bytes() const;
  void Finish();

 private:
  // A key that a new row needs while a stored row has it.
  struct Clash {
    Batch key_columns;
    HashedKeys keys;
    std::vector<uint32_t> rows;
  };

  Column NewRowIds(size_t count) const;
  void Lock(const HashedKeys& keys, std::span<const uint32_t> rows) const;
  void LockOldRows(const HashedKeys& keys);
  void ClaimKeys(const Batch& changes, HashedKeys keys, std::span<const uint32_t> rows);
  bool Changed(const Snapshot& newest, std::span<const std::string_view> keys) const;
  void CheckClashes();

  const Relation& table_;
  const StatementContext& context_;
  SegmentBuilder segments_;
  bool stale_ = false;

  // Keys are unique at the end of the statement, not after each row, so rows may swap theirs.
  KeyIndex claimed_;
  KeyIndex vacated_;
  std::vector<Clash> clashes_;
  size_t clash_bytes_ = 0;
};

void TableWriter::Insert(Batch rows) {
  if (!HasPrimaryKey(table_)) rows.columns.push_back(NewRowIds(rows.size()));
  Batch changes = AsChanges(table_, rows, 0, +1);
  CheckNotNull(table_, changes);
  if (HasPrimaryKey(table_)) {
    ClaimKeys(changes, KeysOf(table_, changes), AllRows(changes.size()));
    CheckClashes();  // An INSERT vacates nothing, so it need not wait for its end.
  }
  segments_.Add(std::move(changes));
}

void TableWriter::Update(const Batch& rows) {
  Batch old_rows = AsChanges(table_, rows, 0, -1);
  const HashedKeys old_keys = KeysOf(table_, old_rows);
  LockOldRows(old_keys);
  if (stale_) return;

  Batch new_rows = AsChanges(table_, rows, table_.columns.size(), +1);
  CheckNotNull(table_, new_rows);
  if (HasPrimaryKey(table_)) {
    HashedKeys new_keys = KeysOf(table_, new_rows);
    std::vector<uint32_t> moved;
    for (uint32_t row = 0; row < rows.size(); ++row) {
      if (old_keys.keys[row] != new_keys.keys[row]) moved.push_back(row);
    }
    vacated_.Insert(old_keys, moved);
    ClaimKeys(new_rows, std::move(new_keys), moved);
  }
  segments_.Add(std::move(old_rows));
  segments_.Add(std::move(new_rows));
}

void TableWriter::Delete(const Batch& rows) {
  Batch old_rows = AsChanges(table_, rows, 0, -1);
  LockOldRows(KeysOf(table_, old_rows));
  if (!stale_) segments_.Add(std::move(old_rows));
}

size_t TableWriter::bytes() const {
  return segments_.bytes() + claimed_.bytes() + vacated_.bytes() + clash_bytes_;
}

void TableWriter::Finish() {
  CheckClashes();
  context_.transaction.AddWrites(table_, segments_.Finish());
}

Column TableWriter::NewRowIds(size_t count) const {
  ColumnBuilder builder(TypeId::kInt64, count);
  const std::span<int64_t> ids = builder.Extend<int64_t>(count);
  std::iota(ids.begin(), ids.end(), context_.services.coordinator.NewRowIds(count));
  return builder.Finish();
}

void TableWriter::Lock(const HashedKeys& keys, std::span<const uint32_t> rows) const {
  std::vector<LockId> locks;
  locks.reserve(rows.size());
  for (const uint32_t row : rows) locks.push_back(RowLock(table_.id, keys.hashes[row]));
  context_.transaction.locks().Acquire(locks, context_.cancel);
}

// A stale statement still locks the rest of its rows, so that its next run is likely its last.
void TableWriter::LockOldRows(const HashedKeys& keys) {
  const std::vector<uint32_t> rows = AllRows(keys.hashes.size());
  Lock(keys, rows);
  if (stale_) return;
  stale_ = Changed(*context_.services.coordinator.Current(), Pick(keys, rows));
  if (stale_ && context_.transaction.keeps_snapshot()) throw SerializationFailure();
}

void TableWriter::ClaimKeys(const Batch& changes, HashedKeys keys, std::span<const uint32_t> rows) {
  if (rows.empty()) return;
  Batch key_columns = changes.Select(table_.layout.key);
  const size_t first_number = claimed_.size();
  const std::vector<uint32_t> numbers = claimed_.Insert(keys, rows);
  for (size_t index = 0; index < rows.size(); ++index) {
    const bool is_new = numbers[index] == first_number + index;
    if (!is_new) throw DuplicateKey(table_, key_columns.columns, rows[index]);
  }

  Lock(keys, rows);
  const SnapshotPtr newest = context_.services.coordinator.Current();
  const std::vector<std::string_view> wanted = Pick(keys, rows);
  std::vector<uint32_t> taken;
  context_.transaction.Rows(*newest, table_.id)
      .MultiGet(wanted, [&](size_t index, std::string_view) { taken.push_back(rows[index]); });

  std::ranges::sort(taken);
  if (context_.transaction.keeps_snapshot()) {
    // A row that was deleted since would stay in the snapshot, beside the new one of its key.
    std::vector<uint32_t> available;
    std::ranges::set_difference(rows, taken, std::back_inserter(available));
    if (Changed(*newest, Pick(keys, available))) throw SerializationFailure();
  }
  if (taken.empty()) return;

  clash_bytes_ += key_columns.bytes() + keys.keys.offsets.back() + 3 * sizeof(size_t) * rows.size();
  clashes_.push_back({std::move(key_columns), std::move(keys), std::move(taken)});
}

// Whether others have committed a change to any of `keys` since the statement's snapshot.
bool TableWriter::Changed(const Snapshot& newest, std::span<const std::string_view> keys) const {
  const storage::Version& seen = *context_.view.snapshot->version;
  if (newest.version->number() == seen.number()) return false;

  const auto read = [&](const storage::Version& version) {
    std::vector<std::string> values(keys.size());
    version.Keyspace(RowsKeyspace(table_.id))
        .MultiGet(keys, [&](size_t index, std::string_view value) { values[index] = value; });
    return values;
  };
  return read(seen) != read(*newest.version);
}

void TableWriter::CheckClashes() {
  for (const Clash& clash : clashes_) {
    const std::vector<uint32_t> vacated = vacated_.Find(clash.keys, clash.rows);
    for (size_t index = 0; index < vacated.size(); ++index) {
      if (vacated[index] != KeyIndex::kAbsent) continue;
      throw DuplicateKey(table_, clash.key_columns.columns, clash.rows[index]);
    }
  }
  clashes_.clear();
  clash_bytes_ = 0;
}

}  // namespace

std::optional<size_t> WriteRows(WriteKind kind, const Relation& table, BatchStream& rows,
                                const StatementContext& context) {
  TableWriter writer(table, context);
  size_t count = 0;
  while (std::optional<Batch> batch = rows.Next()) {
    if (batch->empty()) continue;
    count += batch->size();
    switch (kind) {
      case WriteKind::kInsert:
        writer.Insert(std::move(*batch));
        break;
      case WriteKind::kUpdate:
        writer.Update(*batch);
        break;
      case WriteKind::kDelete:
        writer.Delete(*batch);
        break;
    }
    context.transaction.Reserve(writer.bytes());
  }
  if (writer.stale()) return std::nullopt;
  writer.Finish();
  return count;
}

}  // namespace freshet
