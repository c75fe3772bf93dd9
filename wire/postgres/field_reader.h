// Reads the fields of one message in order. Whatever does not fit the message throws 08P01.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "sql/types/sql_error.h"

namespace freshet::pg {

class FieldReader {
 public:
  explicit FieldReader(std::string_view body) : rest_(body) {}

  std::string_view Bytes(size_t count) {
    if (count > rest_.size()) {
      throw SqlError(SqlState::kProtocolViolation, "insufficient data left in message");
    }
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }

  char Byte() { return Bytes(1)[0]; }
  uint16_t Uint16() { return static_cast<uint16_t>(BigEndian(2)); }
  int32_t Int32() { return static_cast<int32_t>(BigEndian(4)); }
  uint32_t Uint32() { return BigEndian(4); }

  int64_t Int64() {
    const uint64_t high = Uint32();
    return static_cast<int64_t>(high << 32 | Uint32());
  }

  std::string_view rest() const { return rest_; }

  // Up to a zero byte, which is skipped.
  std::string_view String() {
    const size_t length = rest_.find('\0');
    if (length == std::string_view::npos) {
      throw SqlError(SqlState::kProtocolViolation, "invalid string in message");
    }
    return Bytes(length + 1).substr(0, length);
  }

  void ExpectEnd() const {
    if (!rest_.empty()) throw SqlError(SqlState::kProtocolViolation, "invalid message format");
  }

 private:
  uint32_t BigEndian(size_t width) {
    uint32_t value = 0;
    for (const char byte : Bytes(width)) value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }

  std::string_view rest_;
};

}  // namespace freshet::pg
