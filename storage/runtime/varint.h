// The integer encodings that stored formats share: LEB128, with zigzag for signed values, and
// big-endian for keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace freshet {

inline constexpr size_t kMaxVarintBytes = 10;

inline uint64_t ZigZag(int64_t value) {
  return (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
}
inline int64_t UnZigZag(uint64_t value) {
  return static_cast<int64_t>((value >> 1) ^ (0 - (value & 1)));
}

inline size_t VarintSize(uint64_t value) {
  return static_cast<size_t>(63 - __builtin_clzll(value | 1)) / 7 + 1;
}

// Returns the end of what it wrote.
inline char* WriteVarint(uint64_t value, char* out) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

// Advances `in`. It checks no bounds: use it only on bytes that we wrote and a checksum covered.
inline uint64_t ReadVarint(const char*& in) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<uint8_t>(*in++);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
}

inline void AppendVarint(uint64_t value, std::string& out) {
  char bytes[kMaxVarintBytes];
  out.append(bytes, WriteVarint(value, bytes));
}

// A length, then the bytes.
inline void AppendSized(std::string_view bytes, std::string& out) {
  AppendVarint(bytes.size(), out);
  out.append(bytes);
}

inline std::string_view ReadSized(const char*& in) {
  const size_t size = ReadVarint(in);
  in += size;
  return {in - size, size};
}

inline void AppendBigEndian(uint64_t value, std::string& out) {
  value = __builtin_bswap64(value);
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

inline uint64_t ReadBigEndian(const char* in) {
  uint64_t value = 0;
  std::memcpy(&value, in, sizeof value);
  return __builtin_bswap64(value);
}

}  // namespace freshet
