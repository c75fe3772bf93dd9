// The quick check that lets most strings skip UTF-8 validation.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace freshet {

// Subtracting one from each byte sets the high bit of a NUL.
template <typename Word>
[[gnu::always_inline]] inline Word HighOrNulBits(const char* at) {
  constexpr Word kOnes = static_cast<Word>(~Word{0}) / 0xff;
  Word word;
  std::memcpy(&word, at, sizeof word);
  return static_cast<Word>((word | (word - kOnes)) & (kOnes << 7));
}

// It reads whole words, the last of which may overlap the one before.
[[gnu::always_inline]] inline bool IsAsciiWithoutNul(std::string_view text) {
  const char* at = text.data();
  const char* end = at + text.size();
  uint64_t special = 0;
  if (text.size() >= sizeof(uint64_t)) {
    for (; end - at > 8; at += 8) special |= HighOrNulBits<uint64_t>(at);
    special |= HighOrNulBits<uint64_t>(end - 8);
  } else if (text.size() >= sizeof(uint32_t)) {
    special = HighOrNulBits<uint32_t>(at) | HighOrNulBits<uint32_t>(end - 4);
  } else {
    for (; at < end; ++at) special |= HighOrNulBits<uint8_t>(at);
  }
  return special == 0;
}

}  // namespace freshet
