// Reads the fields of a binlog event, and throws XX001 rather than pass its end.
#pragma once

#include <cstdint>
#include <string_view>

namespace freshet::mysql {

[[noreturn]] void ThrowDamaged(std::string_view cause);

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view Take(uint64_t size) {
    if (size > rest_.size()) [[unlikely]]
      ThrowDamaged("a field runs past its end");
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  uint8_t Byte() { return static_cast<uint8_t>(Take(1)[0]); }

  // Of up to eight bytes.
  uint64_t Little(size_t size) {
    const std::string_view bytes = Take(size);
    uint64_t value = 0;
    for (size_t i = size; i > 0; --i) value = value << 8 | static_cast<uint8_t>(bytes[i - 1]);
    return value;
  }
  int64_t SignedLittle(size_t size) {
    const size_t unused_bits = 64 - 8 * size;
    return static_cast<int64_t>(Little(size) << unused_bits) >> unused_bits;
  }
  uint64_t Big(size_t size) {
    uint64_t value = 0;
    for (const char byte : Take(size)) value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }

  // The protocol's integer of one, three, four or nine bytes.
  uint64_t Packed() {
    const uint8_t first = Byte();
    if (first < 252) return first;
    return Little(first == 254 ? 8 : first - 250);
  }

  std::string_view Bitmap(size_t bits) { return Take((bits + 7) / 8); }

 private:
  std::string_view rest_;
};

inline bool IsBitSet(std::string_view bitmap, size_t bit) {
  return ((static_cast<uint8_t>(bitmap[bit / 8]) >> (bit % 8)) & 1) != 0;
}

}  // namespace freshet::mysql
