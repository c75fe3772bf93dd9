#include "sql/types/oid.h"

#include <array>
#include <string>

#include "sql/types/utf8.h"

namespace freshet {
namespace {

constexpr size_t kOidBytes = 4;

constexpr std::array<char, 256> kAllBytes = [] {
  std::array<char, 256> bytes{};
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(i);
  return bytes;
}();

template <typename Held, typename T>
Array MakeVector(std::span<const T> elements, Arena& arena) {
  CellListBuilder cells;
  for (const T element : elements) cells.AddValue(Held{element});
  const ArrayDimension dimension{.length = static_cast<int32_t>(elements.size()), .lower = 0};
  return MakeArray(cells, {&dimension, 1}, arena);
}

}  // namespace

uint32_t OidOfReg(std::string_view bytes) {
  uint32_t oid = 0;
  for (const char byte : bytes.substr(0, kOidBytes)) oid = oid << 8 | static_cast<uint8_t>(byte);
  return oid;
}

std::string_view NameOfReg(std::string_view bytes) {
  return bytes.size() > kOidBytes ? bytes.substr(kOidBytes) : std::string_view();
}

std::string_view MakeRegBytes(uint32_t oid, std::string_view name, Arena& arena) {
  std::string bytes;
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(oid >> shift);
  bytes += name;
  return arena.Copy(bytes);
}

SqlName FitName(std::string_view text) { return {TruncateToBytes(text, kMaxNameBytes)}; }

ByteChar MakeByteChar(char byte) {
  if (byte == '\0') return {};
  return {{&kAllBytes[static_cast<uint8_t>(byte)], 1}};
}

Array MakeInt2Vector(std::span<const int16_t> elements, Arena& arena) {
  return MakeVector<int16_t>(elements, arena);
}

Array MakeOidVector(std::span<const uint32_t> elements, Arena& arena) {
  return MakeVector<int64_t>(elements, arena);
}

}  // namespace freshet
