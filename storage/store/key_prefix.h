// Eight bytes of a key as an integer that sorts as they do, so that most comparisons of keys touch
// no memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "storage/runtime/varint.h"

namespace freshet::storage {

// The bytes from `offset` on, padded with zeros. Equal prefixes say nothing about the keys' order.
inline uint64_t KeyPrefix(std::string_view key, size_t offset) {
  if (offset + 8 <= key.size()) return ReadBigEndian(key.data() + offset);
  if (offset >= key.size()) return 0;
  if (key.size() >= 8) {
    return ReadBigEndian(key.data() + key.size() - 8) << (8 * (offset + 8 - key.size()));
  }
  uint64_t prefix = 0;
  for (size_t i = offset; i < key.size(); ++i) {
    prefix |= uint64_t{static_cast<uint8_t>(key[i])} << (56 - 8 * (i - offset));
  }
  return prefix;
}

inline std::string_view CommonPrefix(std::string_view a, std::string_view b) {
  return {a.begin(), std::ranges::mismatch(a, b).in1};
}

}  // namespace freshet::storage
