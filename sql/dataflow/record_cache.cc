#include "sql/dataflow/record_cache.h"

#include <algorithm>
#include <utility>

#include "storage/runtime/varint.h"

namespace freshet {

RecordCache::RecordCache(const JobContext& context, storage::KeyspaceId keyspace, size_t parts)
    : store_(context.store),
      keyspace_(keyspace),
      writer_(context, keyspace),
      width_(parts),
      is_complete_(IsEmpty(writer_.Head())) {}

std::vector<uint32_t> RecordCache::Load(const HashedKeys& keys) {
  const auto known = static_cast<uint32_t>(index_.size());
  std::vector<uint32_t> numbers = index_.Insert(keys, AllRows(keys.keys.size()));
  entries_.resize(index_.size());
  parts_.resize(index_.size() * width_);
  ++stamp_;
  for (const uint32_t number : numbers) {
    entries_[number].last_used = stamp_;
    __builtin_prefetch(parts(number));
  }
  for (const uint32_t number : numbers) __builtin_prefetch(parts(number)->data());
  if (is_complete_ || index_.size() == known) return numbers;

  std::vector<std::string_view> missing;
  missing.reserve(index_.size() - known);
  for (uint32_t entry = known; entry < index_.size(); ++entry) missing.push_back(key(entry));
  writer_.Head().MultiGet(missing, [&](size_t index, std::string_view stored) {
    const auto entry = static_cast<uint32_t>(known + index);
    const char* in = stored.data();
    for (std::string& part : std::span(parts(entry), width_)) part = ReadSized(in);
    stored_bytes_ += entries_[entry].bytes = static_cast<uint32_t>(stored.size());
    ++stored_entries_;
  });
  return numbers;
}

uint32_t RecordCache::EntryOf(std::string_view loaded_key) {
  return index_.Insert(loaded_key, HashBytes(loaded_key));
}

void RecordCache::SortChanged() {
  if (changed_.size() < entries_.size() / 16) return;
  changed_.clear();
  for (uint32_t number = 0; number < entries_.size(); ++number) {
    if (entries_[number].is_changed) changed_.push_back(number);
  }
}

void RecordCache::Flush() {
  std::string stored;
  for (const uint32_t number : changed_) {
    Entry& entry = entries_[number];
    stored.clear();
    for (const std::string& part : std::span(parts(number), width_)) AppendSized(part, stored);
    const bool is_present = stored.size() > width_;
    if (is_present) writer_.run().Put(key(number), stored);
    if (!is_present && entry.bytes > 0) writer_.run().Delete(key(number));
    const auto bytes = static_cast<uint32_t>(is_present ? stored.size() : 0);
    stored_entries_ += size_t{is_present} - size_t{entry.bytes > 0};
    stored_bytes_ += size_t{bytes} - std::exchange(entry.bytes, bytes);
    entry.is_changed = false;
    writer_.StageIfLarge();
  }
  writer_.Stage();
  changed_.clear();
  const size_t size = index_.size();
  if (IsMostlyEmptied(size - stored_entries_, size) ||
      (!taken_.empty() && IsMostlyEmptied(size - swept_entries_, size)))
    KeepUsedAfter(0);
}

void RecordCache::TakeRange(const std::string& first, const std::string& end, const Visit& visit) {
  std::vector<std::string_view> stored(width_);
  bool has_any = false;
  for (storage::Cursor cursor = writer_.Head().ScanFrom(first);
       cursor.Next() && cursor.key() < end;) {
    has_any = true;
    if (!visit) break;
    const char* in = cursor.value().data();
    for (std::string_view& part : stored) part = ReadSized(in);
    visit(cursor.key(), stored);
  }
  if (!has_any) return;
  store_.StageDeleteRange(keyspace_, first, end);
  taken_[first] = end;
}

bool RecordCache::IsTaken(std::string_view key) const {
  const auto after = taken_.upper_bound(key);
  return after != taken_.begin() && key < std::prev(after)->second;
}

void RecordCache::Evict() {
  if (entries_.empty()) return;
  std::vector<UseStamp> stamps;
  stamps.reserve(entries_.size());
  for (const Entry& entry : entries_) stamps.push_back(entry.last_used);
  is_complete_ = false;
  KeepUsedAfter(MedianStamp(std::move(stamps)));
}

void RecordCache::KeepUsedAfter(UseStamp stamp) {
  KeyIndex index;
  std::vector<Entry> entries;
  std::vector<std::string> kept;
  stored_bytes_ = 0;
  for (uint32_t number = 0; number < entries_.size(); ++number) {
    const Entry& entry = entries_[number];
    if (entry.last_used <= stamp || entry.bytes == 0 || IsTaken(key(number))) continue;
    index.Insert(key(number), HashBytes(key(number)));
    entries.push_back(entry);
    std::ranges::move(std::span(parts(number), width_), std::back_inserter(kept));
    stored_bytes_ += entry.bytes;
  }
  index_ = std::move(index);
  entries_ = std::move(entries);
  parts_ = std::move(kept);
  changed_.shrink_to_fit();
  taken_.clear();
  stored_entries_ = swept_entries_ = entries_.size();
}

size_t RecordCache::bytes() const {
  return index_.bytes() + entries_.capacity() * sizeof(Entry) +
         parts_.capacity() * sizeof(std::string) + changed_.capacity() * sizeof(uint32_t) +
         stored_bytes_ + stored_bytes_ / 2;
}

}  // namespace freshet
