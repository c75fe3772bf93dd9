// Single characters of text, which is always valid UTF-8.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace freshet {

inline constexpr char32_t kMaxCodePoint = 0x10ffff;

inline bool IsContinuationByte(char byte) { return (byte & 0xc0) == 0x80; }

// Removes the first character, if there is one, and gives it.
inline std::string_view TakeCharacter(std::string_view& text) {
  size_t size = text.empty() ? 0 : 1;
  while (size < text.size() && IsContinuationByte(text[size])) ++size;
  const std::string_view character = text.substr(0, size);
  text.remove_prefix(size);
  return character;
}

// Of the first character, or 0.
inline char32_t FirstCodePoint(std::string_view text) {
  const std::string_view bytes = TakeCharacter(text);
  if (bytes.size() <= 1) return bytes.empty() ? 0 : static_cast<uint8_t>(bytes[0]);
  char32_t code_point = bytes[0] & (0x7f >> bytes.size());
  for (const char byte : bytes.substr(1)) code_point = code_point << 6 | (byte & 0x3f);
  return code_point;
}

inline void AppendCharacter(char32_t code_point, std::string& out) {
  if (code_point < 0x80) return out.push_back(static_cast<char>(code_point));
  // Two bytes hold 11 bits, and each further one 5 more.
  int following = static_cast<int>(std::bit_width(uint32_t{code_point}) - 2) / 5;
  out += static_cast<char>(0xff80 >> following | code_point >> 6 * following);
  while (following-- > 0) out += static_cast<char>(0x80 | (code_point >> 6 * following & 0x3f));
}

}  // namespace freshet
