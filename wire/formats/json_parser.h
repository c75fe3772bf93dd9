// Splits any message into the members of its object, through simdjson, and validates all of it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "wire/formats/json_token.h"

namespace freshet {

inline constexpr size_t kMaxJsonBytes = size_t{64} << 20;
inline constexpr int kMaxMessageDepth = 512;

struct JsonMember {
  JsonValue name;
  JsonValue value;
};

class JsonParser {
 public:
  JsonParser();
  ~JsonParser();

  // Says what is wrong, unless the message is one JSON object, with at most a byte order mark and
  // white space around it.
  std::optional<std::string> Parse(std::string_view message);

  // Of the last message, in its order. They point into it.
  std::span<const JsonMember> members() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
