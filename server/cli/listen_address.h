// The value of --listen and --http.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace freshet {

struct ListenAddress {
  std::string host;  // A numeric address.
  uint16_t port = 0;
};

// Reads 127.0.0.1:5544, [::1]:5544 or localhost:5544. Throws SqlError for anything else. `flag` is
// for the message.
ListenAddress ParseListenAddress(std::string_view flag, const std::string& text);

std::string ToString(const ListenAddress& address);

}  // namespace freshet
