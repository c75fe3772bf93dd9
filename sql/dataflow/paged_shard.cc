#include "sql/dataflow/paged_shard.h"

#include <algorithm>
#include <utility>

#include "storage/runtime/check.h"

namespace freshet {

PagedShard::PagedShard(const JobContext& context, storage::KeyspaceId keyspace, bool complete)
    : cancel_(context.cancel), writer_(context, keyspace), complete_(complete) {}

std::vector<uint32_t> PagedShard::Touch(const HashedKeys& partitions,
                                        std::span<const uint32_t> rows) {
  const size_t known = index_.size();
  std::vector<uint32_t> numbers = index_.Insert(partitions, rows);
  partitions_.resize(index_.size());
  if (!complete_ && index_.size() > known) LoadFrom(known);
  ++stamp_;
  for (const uint32_t number : numbers) partitions_[number].last_used = stamp_;
  return numbers;
}

void PagedShard::LoadFrom(size_t first) {
  std::vector<std::string_view> keys;
  keys.reserve(index_.size() - first);
  for (auto number = static_cast<uint32_t>(first); number < index_.size(); ++number)
    keys.push_back(index_.key(number));
  writer_.Head().MultiGet(keys, [&](size_t i, std::string_view page) {
    partitions_[first + i].last_page = page;
    page_bytes_ += page.size();
  });
}

void PagedShard::Hold(uint32_t partition, std::string_view order, std::string_view row,
                      int64_t weight) {
  const size_t size = order.size() + row.size();
  char* key = held_keys_.Allocate(size);
  std::ranges::copy(row, std::ranges::copy(order, key).out);
  const uint32_t older =
      std::exchange(partitions_[partition].newest_held, static_cast<uint32_t>(held_.size()));
  if (older == kNone) changed_.push_back(partition);
  held_.push_back({{{{key, size}, order.size()}, weight}, older});
}

void PagedShard::TakeChanges(Partition& partition, std::vector<PartitionChange>& changes) const {
  changes.clear();
  for (uint32_t i = std::exchange(partition.newest_held, kNone); i != kNone; i = held_[i].older)
    changes.push_back(held_[i].change);
  std::ranges::sort(changes, {}, [](const PartitionChange& change) { return change.key.bytes; });
  for (size_t i = 1; i < changes.size(); ++i) {
    if (changes[i].key.bytes == changes[i - 1].key.bytes)
      changes[i].weight += std::exchange(changes[i - 1].weight, 0);
  }
  std::erase_if(changes, [](const PartitionChange& change) { return change.weight == 0; });
}

void PagedShard::Flush() {
  for (const uint32_t number : changed_) page_bytes_ -= last_page_of(number).size();
  BeginFlush();
  std::vector<PartitionChange> changes;
  for (const uint32_t number : changed_) {
    cancel_.ThrowIfCancelled();
    TakeChanges(partitions_[number], changes);
    if (!changes.empty()) Update(number, changes);
    writer_.StageIfLarge();
  }
  EndFlush();
  writer_.Stage();
  for (const uint32_t number : changed_) {
    page_bytes_ += last_page_of(number).size();
    if (last_page_of(number).empty()) ++emptied_;
  }
  changed_ = std::vector<uint32_t>();
  held_ = std::vector<Held>();
  held_keys_ = Arena();
  if (IsMostlyEmptied(emptied_, index_.size())) KeepUsedAfter(0);
}

void PagedShard::Erase(uint32_t /*partition*/, bool /*retracts*/) {
  FRESHET_FAIL("this operator has no idle partitions");
}

void PagedShard::Forget(const HashedKeys& keys, std::span<const uint32_t> rows, bool retracts) {
  for (const uint32_t number : Touch(keys, rows)) {
    page_bytes_ -= last_page_of(number).size();
    Erase(number, retracts);
    ++emptied_;
  }
  EndFlush();
}

void PagedShard::Evict() {
  std::vector<UseStamp> stamps;
  stamps.reserve(partitions_.size());
  for (const Partition& partition : partitions_) stamps.push_back(partition.last_used);
  complete_ = false;
  KeepUsedAfter(MedianStamp(std::move(stamps)));
}

void PagedShard::KeepUsedAfter(UseStamp stamp, std::string_view least_key) {
  KeyIndex index;
  std::vector<Partition> kept;
  page_bytes_ = 0;
  for (uint32_t number = 0; number < partitions_.size(); ++number) {
    Partition& partition = partitions_[number];
    if (partition.last_used <= stamp || partition.last_page.empty() || key_of(number) < least_key)
      continue;
    index.Insert(key_of(number), HashBytes(key_of(number)));
    page_bytes_ += partition.last_page.size();
    kept.push_back(std::move(partition));
  }
  index_ = std::move(index);
  partitions_ = std::move(kept);
  emptied_ = 0;
}

size_t PagedShard::bytes() const {
  constexpr size_t kAllocationOverhead = 16;
  return index_.bytes() + partitions_.capacity() * sizeof(Partition) + page_bytes_ +
         partitions_.size() * kAllocationOverhead + held_keys_.bytes() +
         held_.capacity() * sizeof(Held) + changed_.capacity() * sizeof(uint32_t);
}

}  // namespace freshet
