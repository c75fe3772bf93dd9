// Comparing and storing positions in a topic. A partition that is not listed stands at 0.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "sql/catalog/relation.h"
#include "storage/runtime/varint.h"

namespace freshet {

inline int64_t OffsetOf(const Offsets& offsets, int32_t partition) {
  const auto found = offsets.find(partition);
  return found == offsets.end() ? 0 : found->second;
}

inline bool HasReached(const Offsets& offsets, const Offsets& target) {
  return std::all_of(target.begin(), target.end(), [&](const auto& entry) {
    return OffsetOf(offsets, entry.first) >= entry.second;
  });
}

inline void AppendOffsets(const Offsets& offsets, std::string& out) {
  AppendVarint(offsets.size(), out);
  for (const auto& [partition, offset] : offsets) {
    AppendVarint(static_cast<uint64_t>(partition), out);
    AppendVarint(static_cast<uint64_t>(offset), out);
  }
}

inline Offsets ReadOffsets(const char*& in) {
  Offsets offsets;
  for (uint64_t left = ReadVarint(in); left > 0; --left) {
    const auto partition = static_cast<int32_t>(ReadVarint(in));
    offsets[partition] = static_cast<int64_t>(ReadVarint(in));
  }
  return offsets;
}

}  // namespace freshet
