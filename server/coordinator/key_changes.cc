#include "server/coordinator/key_changes.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sql/catalog/keyspaces.h"
#include "sql/types/encoding.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

// A delete may never come: it may lie before the table's start, or have been compacted away.
constexpr std::chrono::seconds kLongestWaitForDelete{30};
constexpr size_t kMaxQueuedBytes = size_t{16} << 20;

constexpr size_t kMaxUnstagedBytes = size_t{4} << 20;

// The first byte of a stored name. Each value but the last is a row, which is empty for none.
enum class Kept : char {
  kAnnounced = 'a',   // By LSN.
  kLastDelete = 'd',  // By partition and LSN.
  kOrigin = 'o',      // By LSN and new key.
  kQueues = 'q',
};

std::string KeptName(Kept kind, std::initializer_list<int64_t> numbers = {}) {
  std::string name(1, static_cast<char>(kind));
  for (const int64_t number : numbers) AppendVarint(static_cast<uint64_t>(number), name);
  return name;
}

void AppendCountedBytes(std::string_view bytes, std::string& out) {
  AppendVarint(bytes.size(), out);
  out += bytes;
}

std::string ReadCountedBytes(const char*& in) {
  const uint64_t size = ReadVarint(in);
  return {std::exchange(in, in + size), size};
}

std::span<const KeptValue> KeptBetween(const SourceChunk& chunk, uint32_t first, uint32_t end) {
  return {std::ranges::lower_bound(chunk.kept, first, {}, &KeptValue::row),
          std::ranges::lower_bound(chunk.kept, end, {}, &KeptValue::row)};
}

}  // namespace

KeyChanges::KeyChanges(const Relation& table, UpsertTable& rows, storage::Store& store,
                       const Clock& clock, OnOrphan on_orphan)
    : layout_(table.layout),
      keyspace_(CopyKeyspace(table.id)),
      rows_(rows),
      store_(store),
      clock_(clock),
      on_orphan_(std::move(on_orphan)) {
  if (const std::optional<std::string> record = Read(KeptName(Kept::kQueues)))
    DecodeQueues(*record);
  const std::string prefix = KeptName(Kept::kLastDelete);
  for (storage::Cursor cursor = store_.Head(keyspace_).ScanPrefix(prefix); cursor.Next();) {
    const char* in = cursor.key().data() + prefix.size();
    const auto partition = static_cast<int32_t>(ReadVarint(in));
    last_deletes_[partition] = static_cast<int64_t>(ReadVarint(in));
  }
}

void KeyChanges::Apply(const SourceChunk& chunk, bool has_other_partitions, ChangeLog* log) {
  const auto count = static_cast<uint32_t>(chunk.rows.size());
  if (chunk.halves.empty() && queues_.empty()) return ApplyRange(chunk, 0, count, log);
  has_other_partitions_ = has_other_partitions;
  const ByteRows keys = EncodeRows(chunk.rows.Select(layout_.key).columns, count);
  uint32_t first = 0;
  size_t next_half = 0;
  for (uint32_t row = 0; row < count; ++row) {
    const size_t half = next_half;
    const bool is_half = half < chunk.halves.size() && chunk.halves[half].row == row;
    if (is_half) ++next_half;
    if (!(is_half && NeedsOwnStep(chunk, half)) && !queues_.contains(keys[row])) continue;
    ApplyRange(chunk, std::exchange(first, row + 1), row, log);

    Change change{.partition = chunk.partition,
                  .offset = chunk.offsets[row],
                  .deletes = chunk.rows.weights[row] < 0,
                  .announces_create = is_half && chunk.halves[half].announces_create,
                  .lsn = is_half ? std::optional(chunk.halves[half].lsn) : std::nullopt,
                  .row = std::string(EncodeRows(chunk.rows.Take({&row, 1}).columns, 1)[0])};
    for (const KeptValue& kept : KeptBetween(chunk, row, row + 1))
      change.kept_columns.push_back(kept.column);
    const auto [queue, is_new] = queues_.try_emplace(std::string(keys[row]));
    queued_bytes_ += change.bytes();
    queue->second.changes.push_back(std::move(change));
    queues_changed_ = queues_changed_ || !is_new;
    if (is_new) Drain(queue->first, /*gives_up=*/false, log);
    while (queued_bytes_ > kMaxQueuedBytes) Drain(awaited_.begin()->second, /*gives_up=*/true, log);
  }
  ApplyRange(chunk, first, count, log);
}

// Most deletes are no half of anything, and go in a batch.
bool KeyChanges::NeedsOwnStep(const SourceChunk& chunk, size_t half) const {
  const KeyChangeHalf& own = chunk.halves[half];
  if (chunk.rows.weights[own.row] > 0 || own.announces_create || awaited_.contains(own.lsn))
    return true;
  return half + 1 == chunk.halves.size() || chunk.rows.weights[chunk.halves[half + 1].row] > 0;
}

void KeyChanges::ApplyRange(const SourceChunk& chunk, uint32_t first, uint32_t end,
                            ChangeLog* log) {
  if (first == end) return;
  Upserts upserts{chunk.rows};
  if (end - first < chunk.rows.size()) {
    std::vector<uint32_t> rows(end - first);
    std::iota(rows.begin(), rows.end(), first);
    upserts.rows = chunk.rows.Take(rows);
  }
  for (const KeptValue& kept : KeptBetween(chunk, first, end))
    upserts.kept.push_back({kept.row - first, kept.column, std::max(kept.from_row, first) - first});
  const RecordOrigin origin{chunk.partition, std::span(chunk.offsets).subspan(first)};
  for (const uint32_t row : rows_.Apply(upserts, log, origin))
    on_orphan_(chunk.partition, chunk.offsets[first + row]);
}

// Applies a key's changes until one must wait, and then those of the keys that its deletes set
// free. With `gives_up`, the first change does not wait.
void KeyChanges::Drain(std::string key, bool gives_up, ChangeLog* log) {
  if (gives_up) {
    auto entry = awaited_.lower_bound(queues_.at(key).changes.front().lsn.value());
    while (entry->second != key) ++entry;
    awaited_.erase(entry);
    queues_changed_ = true;
  }
  for (std::vector<std::string> ready = {std::move(key)}; !ready.empty();) {
    const auto queue = queues_.find(ready.back());
    ready.pop_back();
    std::deque<Change>& changes = queue->second.changes;
    for (; !changes.empty(); changes.pop_front()) {
      const Change& change = changes.front();
      const bool may_wait = !std::exchange(gives_up, false) && has_other_partitions_;
      if (!TryApply(change, queue->first, may_wait, log)) break;
      queued_bytes_ -= change.bytes();
      while (change.deletes && change.lsn && awaited_.contains(*change.lsn)) {
        ready.push_back(std::move(awaited_.extract(*change.lsn).mapped()));
        queues_changed_ = true;
      }
    }
    if (changes.empty()) {
      queues_.erase(queue);
    } else {
      awaited_.emplace(changes.front().lsn.value(), queue->first);
      queue->second.since = clock_.Steady();
      queues_changed_ = true;
    }
  }
}

bool KeyChanges::TryApply(const Change& change, const std::string& key, bool may_wait,
                          ChangeLog* log) {
  const std::string_view encoded = change.row;
  Upserts upserts{{DecodeRows({&encoded, 1}, layout_.types), {change.deletes ? -1 : 1}}};
  std::string origin;
  if (change.lsn && change.deletes) {
    RememberDeleted(change, rows_.Find(upserts.rows));
  } else if (change.lsn) {
    std::optional<std::string> found = FindOrigin(change, key, upserts.rows, may_wait);
    if (!found) return false;
    origin = std::move(*found);
  }

  const std::string_view origin_row = origin;
  for (const uint32_t column : change.kept_columns) {
    if (origin.empty()) {
      upserts.kept.push_back({.row = 0, .column = column, .from_row = 0});
    } else {
      upserts.rows.columns[column] = DecodeRows({&origin_row, 1}, layout_.types, {&column, 1})[0];
    }
  }
  if (!rows_.Apply(upserts, log, {change.partition, {&change.offset, 1}}).empty())
    on_orphan_(change.partition, change.offset);
  return true;
}

// A delete that comes again may meet another row, so the first one counts.
void KeyChanges::RememberDeleted(const Change& change, const std::string& row) {
  const int64_t lsn = change.lsn.value();
  if (change.announces_create || awaited_.contains(lsn)) {
    std::string name = KeptName(Kept::kAnnounced, {lsn});
    if (!Read(name)) Write(std::move(name), row);
    return;
  }
  const auto [last, is_first] = last_deletes_.try_emplace(change.partition, lsn);
  if (!is_first) {
    if (last->second == lsn && row.empty()) return;
    Write(KeptName(Kept::kLastDelete, {change.partition, last->second}), std::nullopt);
  }
  last->second = lsn;
  Write(KeptName(Kept::kLastDelete, {change.partition, lsn}), row);
}

// The row that a create takes its values from, which is empty if there is none. Nothing if it must
// wait to know.
std::optional<std::string> KeyChanges::FindOrigin(const Change& create, const std::string& key,
                                                  const Batch& row, bool may_wait) {
  std::optional<std::string> deleted = TakeDeleted(create.lsn.value());
  std::string name = KeptName(Kept::kOrigin, {create.lsn.value()}) + key;
  if (std::optional<std::string> as_before = Read(name)) return as_before;

  // If the key is taken, a snapshot has already seen the row there.
  std::string origin = rows_.Find(row);
  if (origin.empty() && !deleted && may_wait) return std::nullopt;
  if (origin.empty()) origin = std::move(deleted).value_or("");
  Write(std::move(name), origin);
  return origin;
}

std::optional<std::string> KeyChanges::TakeDeleted(int64_t lsn) {
  std::string name = KeptName(Kept::kAnnounced, {lsn});
  std::optional<std::string> row = Read(name);
  for (auto last = last_deletes_.begin(); !row && last != last_deletes_.end(); ++last) {
    if (last->second != lsn) continue;
    name = KeptName(Kept::kLastDelete, {last->first, lsn});
    row = Read(name);
  }
  if (row) Write(std::move(name), std::nullopt);
  return row;
}

void KeyChanges::Truncate(ChangeLog* log) {
  rows_.Truncate(log);
  queues_changed_ = queues_changed_ || !queues_.empty();
  queues_.clear();
  awaited_.clear();
  queued_bytes_ = 0;
}

bool KeyChanges::ExpireWaits(bool is_behind, ChangeLog* log) {
  if (queues_.empty()) return false;
  const TimePoint now = clock_.Steady();
  if (is_behind) behind_at_ = now;
  const TimePoint limit = now - kLongestWaitForDelete;
  if (behind_at_ > limit) return false;

  // In the log's order, since a change that is given up may be what a later one waits behind.
  std::vector<std::string> expired;
  for (const auto& [lsn, key] : awaited_) {
    if (queues_.at(key).since <= limit) expired.push_back(key);
  }
  for (const std::string& key : expired) {
    const auto queue = queues_.find(key);
    if (queue != queues_.end() && queue->second.since <= limit) Drain(key, /*gives_up=*/true, log);
  }
  return !expired.empty();
}

void KeyChanges::Stage() {
  if (std::exchange(queues_changed_, false))
    Write(KeptName(Kept::kQueues), queues_.empty() ? std::nullopt : std::optional(EncodeQueues()));
  StageWrites();
}

std::optional<std::string> KeyChanges::Read(const std::string& name) const {
  const auto written = writes_.find(name);
  return written == writes_.end() ? store_.Head(keyspace_).Get(name) : written->second;
}

void KeyChanges::Write(std::string name, std::optional<std::string> value) {
  written_bytes_ += sizeof(*writes_.begin()) + name.size() + (value ? value->size() : 0);
  writes_[std::move(name)] = std::move(value);
  if (written_bytes_ > kMaxUnstagedBytes) StageWrites();
}

void KeyChanges::StageWrites() {
  if (writes_.empty()) return;
  storage::RunBuilder run;
  for (const auto& [name, value] : std::exchange(writes_, {})) {
    if (value) {
      run.Put(name, *value);
    } else {
      run.Delete(name);
    }
  }
  written_bytes_ = 0;
  store_.Stage(keyspace_, run.Finish());
}

std::string KeyChanges::EncodeQueues() const {
  std::string record;
  for (const auto& [key, queue] : queues_) {
    for (const Change& change : queue.changes) {
      AppendCountedBytes(key, record);
      AppendCountedBytes(change.row, record);
      AppendVarint(static_cast<uint64_t>(change.partition), record);
      AppendVarint(static_cast<uint64_t>(change.offset), record);
      for (const bool flag : {change.deletes, change.announces_create, change.lsn.has_value()})
        record += static_cast<char>(flag);
      if (change.lsn) AppendVarint(static_cast<uint64_t>(*change.lsn), record);
      AppendVarint(change.kept_columns.size(), record);
      for (const uint32_t column : change.kept_columns) AppendVarint(column, record);
    }
  }
  return record;
}

void KeyChanges::DecodeQueues(std::string_view record) {
  has_other_partitions_ = true;
  for (const char* in = record.data(); in != record.data() + record.size();) {
    const std::string key = ReadCountedBytes(in);
    Change change;
    change.row = ReadCountedBytes(in);
    change.partition = static_cast<int32_t>(ReadVarint(in));
    change.offset = static_cast<int64_t>(ReadVarint(in));
    change.deletes = *in++ != 0;
    change.announces_create = *in++ != 0;
    if (*in++ != 0) change.lsn = static_cast<int64_t>(ReadVarint(in));
    change.kept_columns.resize(ReadVarint(in));
    for (uint32_t& column : change.kept_columns) column = static_cast<uint32_t>(ReadVarint(in));

    Queue& queue = queues_[key];
    if (queue.changes.empty()) awaited_.emplace(change.lsn.value(), key);
    queue.since = clock_.Steady();
    queued_bytes_ += change.bytes();
    queue.changes.push_back(std::move(change));
  }
}

}  // namespace freshet
