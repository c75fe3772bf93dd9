// Finds keys in a run: a Bloom filter that costs one cache miss, then a binary search of prefixes.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "storage/store/entry_blocks.h"
#include "storage/store/entry_sort.h"

namespace freshet::storage {

uint64_t HashKey(std::string_view key);

class RunIndex {
 public:
  static constexpr size_t kBytesPerEntry = sizeof(EntryRef) + 2;

  RunIndex() = default;
  explicit RunIndex(const EntryBlocks& sorted);  // `sorted` is not empty, and outlives this.

  bool MayContain(uint64_t hash) const {
    const uint64_t bits = BitsOf(hash);
    return (filter_[WordOf(hash)] & bits) == bits;
  }

  // The first entry whose key is not less than `key`, or null.
  const char* LowerBound(std::string_view key) const;

  size_t CountBefore(std::string_view key) const;
  std::string_view KeyAt(size_t place) const { return KeyOfEntry(refs_[place].entry); }

 private:
  size_t WordOf(uint64_t hash) const { return (hash >> 32) * filter_.size() >> 32; }
  static uint64_t BitsOf(uint64_t hash) {
    uint64_t bits = 0;
    for (int shift = 0; shift < 24; shift += 6) bits |= uint64_t{1} << (hash >> shift & 63);
    return bits;
  }

  std::string_view common_;     // What every key starts with.
  std::vector<EntryRef> refs_;  // Their prefixes follow `common_`.
  std::vector<uint64_t> filter_;
};

}  // namespace freshet::storage
