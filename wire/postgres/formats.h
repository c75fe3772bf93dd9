// Whether each value of a row travels as text or in binary.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace freshet::pg {

inline constexpr size_t kLengthBytes = 4;  // Of a message's or a value's length.

enum class Format : uint8_t { kText = 0, kBinary = 1 };

// A list of formats may be empty, which means text, or have one entry that stands for all.
inline Format FormatAt(std::span<const Format> formats, size_t index) {
  if (formats.empty()) return Format::kText;
  return formats[formats.size() == 1 ? 0 : index];
}

}  // namespace freshet::pg
