// A message as any connector gives it: a Kafka record, or a line of a file.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace freshet {

struct MessageHeader {
  std::string_view name;
  std::optional<std::string_view> value;
};

// It borrows all its bytes.
struct Message {
  std::optional<std::string_view> LastHeader(std::string_view name) const {
    for (size_t count = headers.size(); count > 0; --count) {
      if (headers[count - 1].name == name) return headers[count - 1].value;
    }
    return std::nullopt;
  }

  int32_t partition = 0;
  int64_t offset = 0;
  std::string_view value;
  bool tombstone = false;  // Its value is null, rather than empty.

  std::string_view topic;

  // A connector need fill these in only if MessageNeeds asks for them.
  std::optional<std::string_view> key;
  std::optional<int64_t> timestamp_millis;  // Since 1970.
  std::span<const MessageHeader> headers;
};

struct MessageNeeds {
  bool any() const { return key || timestamp || headers; }

  bool key = false;
  bool timestamp = false;
  bool headers = false;
};

}  // namespace freshet
