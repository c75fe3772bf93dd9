// The big-endian numbers of which the protocol's binary formats are made.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <string_view>

#include "sql/types/sql_error.h"

namespace freshet {

template <typename T>
void SendNumber(T value, std::string& out) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  std::array<char, sizeof(T)> big_endian;
  std::ranges::reverse_copy(bytes, big_endian.begin());
  out.append(big_endian.data(), big_endian.size());
}

// Consumes the front of `bytes`.
template <typename T>
T Receive(std::string_view& bytes) {
  if (bytes.size() < sizeof(T))
    throw SqlError(SqlState::kProtocolViolation, "insufficient data left in message");
  std::array<char, sizeof(T)> little_endian;
  std::ranges::reverse_copy(bytes.substr(0, sizeof(T)), little_endian.begin());
  bytes.remove_prefix(sizeof(T));
  return std::bit_cast<T>(little_endian);
}

}  // namespace freshet
