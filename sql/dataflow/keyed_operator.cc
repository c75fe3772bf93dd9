#include "sql/dataflow/keyed_operator.h"

#include <algorithm>
#include <utility>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/frontiers.h"

namespace freshet {

KeyedShard::KeyedShard(const Home& home)
    : writer_(home.context, home.keyspace), alarms_(home.alarms), complete_(home.complete) {}

std::vector<uint32_t> KeyedShard::Read(const HashedKeys& keys, std::span<const uint32_t> rows) {
  const size_t known = index_.size();
  std::vector<uint32_t> numbers = index_.Insert(keys, rows);
  while (entries_.size() < index_.size()) entries_.push_back({NewState()});
  emptied_ += index_.size() - known;
  if (!complete_ && index_.size() > known) LoadFrom(known);
  ++stamp_;
  for (const uint32_t number : numbers) entries_[number].last_used = stamp_;
  return numbers;
}

std::vector<uint32_t> KeyedShard::Touch(const HashedKeys& keys, std::span<const uint32_t> rows) {
  std::vector<uint32_t> numbers = Read(keys, rows);
  for (const uint32_t number : numbers) MarkChanged(number);
  return numbers;
}

void KeyedShard::MarkChanged(uint32_t entry) {
  if (!std::exchange(entries_[entry].changed, true)) changed_.push_back(entry);
}

void KeyedShard::Measure(uint32_t entry) {
  const size_t bytes = entries_[entry].state->bytes();
  state_bytes_ += bytes - std::exchange(entries_[entry].bytes, bytes);
}

void KeyedShard::LoadFrom(size_t first) {
  std::vector<std::string_view> keys;
  for (auto entry = static_cast<uint32_t>(first); entry < index_.size(); ++entry)
    keys.push_back(index_.key(entry));
  writer_.Head().MultiGet(keys, [&](size_t i, std::string_view stored) {
    Entry& entry = entries_[first + i];
    entry.alarm = ReadTimeKey(stored);
    entry.state->Load(stored.substr(sizeof(int64_t)));
    entry.stored = true;
    --emptied_;
    Measure(static_cast<uint32_t>(first + i));
  });
}

void KeyedShard::SetAlarms() {
  const std::lock_guard lock(alarms_.mutex);
  for (const uint32_t number : changed_) {
    Entry& entry = entries_[number];
    const int64_t due = entry.state->due();
    if (due >= entry.alarm) continue;
    entry.alarm = due;
    alarms_.queue.Add(due, key_of(number), 1);
  }
}

void KeyedShard::Ring(const HashedKeys& keys, std::span<const uint32_t> rows, int64_t frontier) {
  std::vector<uint32_t> due;
  for (const uint32_t number : Read(keys, rows)) {
    Entry& entry = entries_[number];
    if (entry.alarm >= frontier) continue;
    entry.alarm = kNever;
    MarkChanged(number);
    if (entry.state->due() < frontier) due.push_back(number);
  }
  Wake(due, frontier);
}

void KeyedShard::Flush() {
  BeginFlush(changed_);
  SetAlarms();
  std::string stored;
  for (const uint32_t number : changed_) {
    Entry& entry = entries_[number];
    stored.clear();
    AppendTimeKey(entry.alarm, stored);
    entry.state->Save(stored);
    const bool keep = stored.size() > sizeof(int64_t);
    if (keep) writer_.run().Put(key_of(number), stored);
    if (!keep && entry.stored) writer_.run().Delete(key_of(number));
    if (!keep) entry.alarm = kNever;
    emptied_ += size_t{entry.stored} - size_t{keep};
    entry.stored = keep;
    entry.changed = false;
    Measure(number);
    writer_.StageIfLarge();
  }
  writer_.Stage();
  changed_.clear();
  if (IsMostlyEmptied(emptied_, index_.size())) KeepUsedAfter(0);
}

void KeyedShard::Evict() {
  std::vector<UseStamp> stamps;
  stamps.reserve(entries_.size());
  for (const Entry& entry : entries_) stamps.push_back(entry.last_used);
  complete_ = false;
  KeepUsedAfter(MedianStamp(std::move(stamps)));
}

void KeyedShard::KeepUsedAfter(UseStamp stamp) {
  KeyIndex index;
  std::vector<Entry> kept;
  state_bytes_ = 0;
  for (uint32_t number = 0; number < entries_.size(); ++number) {
    if (entries_[number].last_used <= stamp || !entries_[number].stored) continue;
    index.Insert(key_of(number), HashBytes(key_of(number)));
    state_bytes_ += entries_[number].bytes;
    kept.push_back(std::move(entries_[number]));
  }
  index_ = std::move(index);
  entries_ = std::move(kept);
  changed_.shrink_to_fit();
  emptied_ = 0;
}

size_t KeyedShard::bytes() const {
  constexpr size_t kEmptyStateBytes = 64;
  return index_.bytes() + entries_.capacity() * sizeof(Entry) + state_bytes_ +
         entries_.size() * kEmptyStateBytes + changed_.capacity() * sizeof(uint32_t);
}

KeyedOperator::KeyedOperator(const JobContext& context, OperatorId node,
                             std::optional<FrontierId> frontier, uint16_t first_part)
    : ShardedOperator(context),
      job_(context),
      keyspace_(StateKeyspace(context.job, node, first_part)),
      frontier_(frontier),
      alarms_{.queue = {context, StateKeyspace(context.job, node, first_part + 1)}},
      complete_(IsEmpty(context.store.Head(keyspace_))) {}

void KeyedOperator::Finish() {
  if (frontier_) WakeDue(job_.frontiers[*frontier_]);
  ShardedOperator::Finish();
  alarms_.queue.Stage();
}

void KeyedOperator::WakeDue(int64_t frontier) {
  ForEachShard([](Shard& shard) { static_cast<KeyedShard&>(shard).SetAlarms(); });
  std::vector<std::string_view> due;
  Arena bytes;
  const auto ring = [&] {
    const HashedKeys keys(PackKeys(due));
    Route(keys, AllRows(due.size()), [&](Shard& shard, std::span<const uint32_t> rows) {
      static_cast<KeyedShard&>(shard).Ring(keys, rows, frontier);
    });
    due.clear();
    bytes = Arena();
  };
  alarms_.queue.Release(frontier, [&](int64_t /*time*/, std::string_view key, int64_t /*weight*/) {
    due.push_back(bytes.Copy(key));
    if (due.size() == kBatchRows) ring();
  });
  ring();
}

}  // namespace freshet
