#include "sql/dataflow/bucketed_rows.h"

#include "sql/types/byte_rows_writer.h"
#include "storage/store/backward_cursor.h"

namespace freshet {

ByteRows LedByTimes(const ByteRows& bytes, std::span<const TimedRow> rows) {
  ByteRowsWriter writer(rows.size(), sizeof(int64_t));
  const std::span<size_t> slots = writer.slots();
  for (size_t i = 0; i < rows.size(); ++i) slots[i] += bytes[rows[i].row].size();
  char* buffer = writer.Allocate();
  std::string time;
  for (size_t i = 0; i < rows.size(); ++i) {
    time.clear();
    AppendTimeKey(rows[i].time, time);
    char* rest = std::copy_n(time.data(), sizeof(int64_t), buffer + slots[i]);
    slots[i] = static_cast<size_t>(std::ranges::copy(bytes[rows[i].row], rest).out - buffer);
  }
  return writer.Finish();
}

int64_t LastTimeStored(const storage::KeyspaceView& keyspace) {
  storage::BackwardCursor cursor(keyspace, {});
  return cursor.Next() && !cursor.key().empty() ? ReadTimeKey(cursor.key()) : INT64_MIN;
}

void DropTimes(storage::Store& store, storage::KeyspaceId keyspace, int64_t first, int64_t end) {
  std::string first_key;
  std::string end_key;
  AppendTimeKey(first, first_key);
  AppendTimeKey(end, end_key);
  store.StageDeleteRange(keyspace, first_key, end_key);
}

BucketedRows::BucketedRows(const JobContext& context, Keyspaces keyspaces, bool append_only)
    : side_(context, keyspaces.bags, keyspaces.pages, append_only, index_),
      last_bucket_(LastTimeStored(context.store.Head(keyspaces.bags))),
      last_incomplete_(last_bucket_) {}

bool BucketedRows::IsComplete(std::span<const TimedRow> places) const {
  return std::ranges::all_of(places, [&](TimedRow place) { return place.time > last_incomplete_; });
}

std::vector<uint32_t> BucketedRows::Insert(const ByteRows& keys, std::span<const TimedRow> places) {
  const HashedKeys placed(LedByTimes(keys, places));
  std::vector<uint32_t> entries = index_.Insert(placed, AllRows(places.size()));
  side_.Grow(IsComplete(places));
  last_used_.resize(index_.size());
  ++stamp_;
  for (const uint32_t entry : entries) last_used_[entry] = stamp_;
  return entries;
}

void BucketedRows::Add(const ByteRows& keys, std::span<const TimedRow> places,
                       const ByteRows& items, std::span<const int64_t> weights) {
  const std::vector<uint32_t> entries = Insert(keys, places);
  for (size_t i = 0; i < places.size(); ++i) {
    side_.Prefetch(entries, i);
    side_.Add(entries[i], items[i], weights[places[i].row]);
    last_bucket_ = std::max(last_bucket_, places[i].time);
  }
}

// Gives the entries that may have rows, and in `rows` the row that asked for each.
std::vector<uint32_t> BucketedRows::Find(const ByteRows& keys, std::vector<TimedRow> places,
                                         std::vector<uint32_t>& rows) {
  std::erase_if(places, [&](TimedRow place) { return place.time > last_bucket_; });
  std::vector<uint32_t> entries =
      IsComplete(places) ? index_.Find(HashedKeys(LedByTimes(keys, places)), AllRows(places.size()))
                         : Insert(keys, places);
  ++stamp_;
  for (size_t i = 0; i < places.size(); ++i) {
    if (entries[i] == KeyIndex::kAbsent) continue;
    last_used_[entries[i]] = stamp_;
    rows.push_back(places[i].row);
  }
  std::erase(entries, KeyIndex::kAbsent);
  return entries;
}

bool BucketedRows::Flush(size_t most_entries) {
  emptied_ += side_.Flush(most_entries);
  if (!side_.IsFlushed()) return true;
  if (IsMostlyEmptied(emptied_, index_.size())) KeepUsedAfter(0);
  return false;
}

void BucketedRows::Evict() {
  last_incomplete_ = last_bucket_;
  KeepUsedAfter(MedianStamp(last_used_));
}

void BucketedRows::ForgetBefore(int64_t bucket) {
  const bool has_moved = std::exchange(first_live_, bucket) < bucket;
  // Where buckets end at every step, waiting for the cache to double keeps the cost linear.
  if (has_moved && IsWorthSweeping(bytes(), swept_bytes_)) KeepUsedAfter(0);
}

void BucketedRows::KeepUsedAfter(UseStamp stamp) {
  KeyIndex index;
  std::vector<uint32_t> kept;
  std::vector<UseStamp> last_used;
  for (uint32_t entry = 0; entry < index_.size(); ++entry) {
    const std::string_view key = index_.key(entry);
    if (last_used_[entry] <= stamp || ReadTimeKey(key) < first_live_ || side_.IsEmpty(entry))
      continue;
    index.Insert(key, HashBytes(key));
    kept.push_back(entry);
    last_used.push_back(last_used_[entry]);
  }
  index_ = std::move(index);
  last_used_ = std::move(last_used);
  side_.Keep(kept);
  emptied_ = 0;
  swept_bytes_ = bytes();
}

size_t BucketedRows::bytes() const {
  return index_.bytes() + last_used_.capacity() * sizeof(UseStamp) + side_.bytes();
}

}  // namespace freshet
