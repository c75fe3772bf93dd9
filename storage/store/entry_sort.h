// Sorts the entries of a run by key, with a radix sort on eight bytes of the keys at a time.
#pragma once

#include <cstdint>
#include <vector>

#include "storage/store/entry_blocks.h"

namespace freshet::storage {

struct EntryRef {
  uint64_t prefix;  // See key_prefix.h.
  const char* entry;
};

// Entries with equal keys keep their order. The prefixes of the result mean nothing.
std::vector<EntryRef> SortEntries(const EntryBlocks& entries);

}  // namespace freshet::storage
