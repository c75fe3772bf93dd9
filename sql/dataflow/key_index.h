// Numbers distinct keys 0, 1, 2, ... so that an operator can keep what belongs to them in arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "sql/types/arena.h"
#include "sql/types/encoding.h"

namespace freshet {

// Keys with their hashes. The low half of a hash picks a slot and the high half a shard.
struct HashedKeys {
  explicit HashedKeys(ByteRows encoded);
  HashedKeys(const Batch& rows, std::span<const uint32_t> columns);

  ByteRows keys;
  std::vector<uint64_t> hashes;
};

ByteRows PackKeys(std::span<const std::string_view> keys);  // Copies them.

uint64_t HashBytes(std::string_view bytes);  // XXH3, which is the same on every machine.

// An open-addressing hash table, probed a batch at a time with prefetching. Keys are never
// removed: to forget some, build a new index of the others.
class KeyIndex {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  size_t size() const { return keys_.size(); }
  size_t bytes() const;
  std::string_view key(uint32_t number) const { return keys_[number]; }

  // The number of the key of each of `rows`. New keys are numbered from size() on.
  std::vector<uint32_t> Insert(const HashedKeys& keys, std::span<const uint32_t> rows);
  uint32_t Insert(std::string_view key, uint64_t hash);

  // Likewise, but kAbsent for a new key.
  std::vector<uint32_t> Find(const HashedKeys& keys, std::span<const uint32_t> rows) const;

 private:
  static constexpr size_t kLeastPrefetchedSlots = 8192;  // Fewer stay in the CPU's cache.

  struct Slot {
    uint32_t hash = 0;
    uint32_t number = kAbsent;
  };

  size_t Locate(std::string_view key, uint32_t hash) const;
  void Prefetch(const HashedKeys& keys, std::span<const uint32_t> rows, size_t current) const;
  void Grow();

  std::vector<Slot> slots_ = std::vector<Slot>(8);  // A power of two, at most half full.
  std::vector<std::string_view> keys_;
  Arena arena_;
};

// 0, 1, ..., count - 1.
std::vector<uint32_t> AllRows(size_t count);

}  // namespace freshet
