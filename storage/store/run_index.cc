#include "storage/store/run_index.h"

#include <xxhash.h>

#include <algorithm>

#include "storage/store/key_prefix.h"

namespace freshet::storage {

uint64_t HashKey(std::string_view key) { return XXH3_64bits(key.data(), key.size()); }

RunIndex::RunIndex(const EntryBlocks& sorted) : filter_(sorted.entries / 4 + 1) {
  refs_.reserve(sorted.entries);
  sorted.ForEach([&](const char* entry) { refs_.push_back({0, entry}); });
  common_ = CommonPrefix(KeyOfEntry(refs_.front().entry), KeyOfEntry(refs_.back().entry));
  for (EntryRef& ref : refs_) {
    const std::string_view key = KeyOfEntry(ref.entry);
    ref.prefix = KeyPrefix(key, common_.size());
    const uint64_t hash = HashKey(key);
    filter_[WordOf(hash)] |= BitsOf(hash);
  }
}

const char* RunIndex::LowerBound(std::string_view key) const {
  const size_t place = CountBefore(key);
  return place == refs_.size() ? nullptr : refs_[place].entry;
}

size_t RunIndex::CountBefore(std::string_view key) const {
  if (!key.starts_with(common_)) return key < common_ ? 0 : refs_.size();
  const uint64_t prefix = KeyPrefix(key, common_.size());
  const auto found = std::ranges::partition_point(refs_, [&](const EntryRef& ref) {
    return ref.prefix != prefix ? ref.prefix < prefix : KeyOfEntry(ref.entry) < key;
  });
  return static_cast<size_t>(found - refs_.begin());
}

}  // namespace freshet::storage
