#include "sql/dataflow/upsert_table.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <set>
#include <utility>

#include "storage/store/bag.h"

namespace freshet {
namespace {

constexpr size_t kMaxHeldBytes = size_t{32} << 20;
constexpr uint32_t kNoRow = UINT32_MAX;

std::string_view OnlyRow(std::string_view bag) {
  std::string_view only;
  storage::ForEachInBag(bag, [&](std::string_view row, int64_t) { only = row; });
  return only;
}

// Hands on changes of encoded rows, a batch at a time. They must last until Flush.
class LogWriter {
 public:
  using Consume = std::function<void(Batch, std::span<const int64_t> offsets)>;

  // With no `consume` it does nothing.
  LogWriter(const Layout& layout, Consume consume)
      : layout_(layout), consume_(std::move(consume)) {}

  void Replace(std::string_view old_row, std::string_view new_row,
               std::optional<int64_t> offset = std::nullopt) {
    if (!consume_ || old_row == new_row) return;
    Add(old_row, -1);
    Add(new_row, 1);
    if (offset) offsets_.resize(rows_.size(), *offset);
    if (rows_.size() >= kBatchRows || bytes_ >= kBatchBytes) Flush();
  }

  void Flush() {
    if (rows_.empty()) return;
    consume_({DecodeRows(rows_, layout_.types), std::exchange(weights_, {})}, offsets_);
    rows_.clear();
    offsets_.clear();
    bytes_ = 0;
  }

 private:
  void Add(std::string_view row, int64_t weight) {
    if (row.empty()) return;
    rows_.push_back(row);
    weights_.push_back(weight);
    bytes_ += row.size();
  }

  const Layout& layout_;
  Consume consume_;
  std::vector<std::string_view> rows_;
  std::vector<int64_t> weights_;
  std::vector<int64_t> offsets_;
  size_t bytes_ = 0;
};

}  // namespace

UpsertTable::UpsertTable(Layout layout, storage::KeyspaceId keyspace, storage::Store& store,
                         MemoryBudget& budget)
    : layout_(std::move(layout)),
      keyspace_(keyspace),
      store_(store),
      limit_bytes_(std::min(kMaxHeldBytes, budget.Share(MemoryUse::kSources) / 4)),
      memory_(budget, MemoryUse::kSources) {}

// Returns the number of each row's key.
std::vector<uint32_t> UpsertTable::Fetch(const Batch& rows) {
  const size_t first_new = keys_.size();
  std::vector<uint32_t> numbers = keys_.Insert(HashedKeys(rows, layout_.key), AllRows(rows.size()));
  entries_.resize(keys_.size());
  std::vector<std::string_view> missing;
  missing.reserve(keys_.size() - first_new);
  for (size_t number = first_new; number < keys_.size(); ++number)
    missing.push_back(keys_.key(static_cast<uint32_t>(number)));
  store_.Head(keyspace_).MultiGet(missing, [&](size_t index, std::string_view bag) {
    const std::string_view row = rows_.Copy(OnlyRow(bag));
    entries_[first_new + index] = {row, row};
  });
  return numbers;
}

std::string UpsertTable::Find(const Batch& rows) {
  const uint32_t number = Fetch(rows).front();
  return std::string(entries_[number].current);
}

std::vector<bool> UpsertTable::FindOrphans(const Upserts& upserts,
                                           std::span<const uint32_t> numbers) const {
  std::vector<bool> orphans(numbers.size());
  if (upserts.kept.empty()) return orphans;
  std::vector<bool> met_a_row(numbers.size());
  absl::flat_hash_map<uint32_t, bool> is_present;
  auto kept = upserts.kept.begin();
  for (uint32_t row = 0; row < numbers.size(); ++row) {
    const bool was_held = !entries_[numbers[row]].current.empty();
    bool& present = is_present.try_emplace(numbers[row], was_held).first->second;
    met_a_row[row] = present;
    for (; kept != upserts.kept.end() && kept->row == row; ++kept) {
      if (!present && !met_a_row[kept->from_row]) orphans[row] = true;
    }
    if (!orphans[row]) present = upserts.rows.weights[row] > 0;
  }
  return orphans;
}

// Follows each kept value back, through the batch, to a row that gave it or to the held row. The
// held rows that are needed are numbered after the batch's.
Column UpsertTable::FillKept(const Upserts& upserts, uint32_t column,
                             std::span<const uint32_t> numbers,
                             const std::vector<bool>& orphans) const {
  const auto count = static_cast<uint32_t>(numbers.size());
  std::vector<uint32_t> from_rows(count, kNoRow);
  for (const KeptValue& kept : upserts.kept) {
    if (kept.column == column) from_rows[kept.row] = kept.from_row;
  }

  std::vector<uint32_t> origins = AllRows(count);
  std::vector<uint32_t> replaced(count);  // The row before with the same key.
  absl::flat_hash_map<uint32_t, uint32_t> last_rows;
  std::vector<std::string_view> held;
  for (uint32_t row = 0; row < count; ++row) {
    uint32_t& last = last_rows.try_emplace(numbers[row], kNoRow).first->second;
    replaced[row] = last;
    if (orphans[row]) continue;
    last = row;
    if (from_rows[row] == kNoRow) continue;

    // A change to a key that is taken has come twice, and the old key may be another row's by now.
    const bool is_taken = replaced[row] != kNoRow ? upserts.rows.weights[replaced[row]] > 0
                                                  : !entries_[numbers[row]].current.empty();
    const uint32_t from = is_taken ? row : from_rows[row];
    if (replaced[from] != kNoRow) {
      origins[row] = origins[replaced[from]];
    } else {
      origins[row] = count + static_cast<uint32_t>(held.size());
      held.push_back(entries_[numbers[from]].current);
    }
  }

  ColumnBuilder both(layout_.types[column]);
  both.AppendCopies(upserts.rows.columns[column]);
  both.AppendCopies(DecodeRows(held, layout_.types, {&column, 1})[0]);
  return both.Finish().Take(origins);
}

std::vector<uint32_t> UpsertTable::Apply(const Upserts& upserts, ChangeLog* log,
                                         const RecordOrigin& origin) {
  const std::vector<uint32_t> numbers = Fetch(upserts.rows);
  const std::vector<bool> orphans = FindOrphans(upserts, numbers);
  std::set<uint32_t> kept_columns;
  for (const KeptValue& kept : upserts.kept) kept_columns.insert(kept.column);
  std::vector<Column> columns = upserts.rows.columns;
  for (const uint32_t column : kept_columns)
    columns[column] = FillKept(upserts, column, numbers, orphans);

  const ByteRows encoded = EncodeRows(columns, numbers.size());
  LogWriter::Consume show;
  if (witness_) {
    show = [&](Batch changes, std::span<const int64_t> offsets) {
      witness_(std::move(changes), {origin.partition, offsets}, log);
    };
  }
  LogWriter versions(layout_, std::move(show));
  std::vector<uint32_t> passed_over;
  for (uint32_t row = 0; row < numbers.size(); ++row) {
    if (orphans[row]) {
      passed_over.push_back(row);
      continue;
    }
    const std::string_view version = rows_.Copy(upserts.rows.weights[row] > 0 ? encoded[row] : "");
    versions.Replace(std::exchange(entries_[numbers[row]].current, version), version,
                     origin.offsets.empty() ? std::nullopt : std::optional(origin.offsets[row]));
  }
  versions.Flush();
  FlushIfLarge(log);
  return passed_over;
}

void UpsertTable::Become(const storage::KeyspaceView& rows, ChangeLog* log) {
  Flush(log);
  is_becoming_ = true;
  storage::Cursor own = store_.Head(keyspace_).ScanFrom("");
  storage::Cursor other = rows.ScanFrom("");
  bool has_own = own.Next();
  bool has_other = other.Next();
  while (has_own || has_other) {
    const bool takes_own = has_own && (!has_other || own.key() <= other.key());
    const bool takes_other = has_other && (!has_own || other.key() <= own.key());
    const std::string_view stored = takes_own ? OnlyRow(own.value()) : "";
    const std::string_view wanted = takes_other ? OnlyRow(other.value()) : "";
    if (stored != wanted) {
      const std::string_view key = takes_own ? own.key() : other.key();
      keys_.Insert(key, HashBytes(key));
      entries_.push_back({rows_.Copy(stored), rows_.Copy(wanted)});
      FlushIfLarge(log);
    }
    if (takes_own) has_own = own.Next();
    if (takes_other) has_other = other.Next();
  }
  if (witness_) Flush(log);
  is_becoming_ = false;
}

void UpsertTable::Truncate(ChangeLog* log) {
  if (log != nullptr) return Become({}, log);
  Flush(log);
  store_.StageDrop(keyspace_);
}

void UpsertTable::FlushIfLarge(ChangeLog* log) {
  const size_t bytes = keys_.bytes() + rows_.bytes() + entries_.capacity() * sizeof(Entry);
  memory_.Resize(bytes);
  if (bytes > limit_bytes_) Flush(log);
}

void UpsertTable::Flush(ChangeLog* log) {
  if (entries_.empty()) return;
  storage::RunBuilder run;
  LogWriter::Consume consume;
  if (witness_ ? is_becoming_ : log != nullptr) {
    consume = [&](Batch changes, std::span<const int64_t> /*offsets*/) {
      witness_ ? witness_(std::move(changes), {.is_in_order = false}, log) : log->Add(changes);
    };
  }
  LogWriter changes(layout_, std::move(consume));
  std::string bag;
  for (uint32_t number = 0; number < entries_.size(); ++number) {
    const auto [stored, current] = entries_[number];
    if (stored == current) continue;
    changes.Replace(stored, current);
    if (current.empty()) {
      run.Delete(keys_.key(number));
    } else {
      bag.clear();
      storage::AppendToBag(current, 1, bag);
      run.Put(keys_.key(number), bag);
    }
  }
  changes.Flush();
  keys_ = {};
  entries_ = std::vector<Entry>();
  rows_ = {};
  memory_.Resize(0);
  if (!run.empty()) store_.Stage(keyspace_, run.Finish());
}

}  // namespace freshet
