#include "server/cli/listen_address.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <charconv>
#include <optional>

#include "sql/types/sql_error.h"

namespace freshet {
namespace {

bool IsNumeric(const std::string& host) {
  in6_addr bytes{};
  return inet_pton(AF_INET, host.c_str(), &bytes) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &bytes) == 1;
}

std::optional<ListenAddress> Split(const std::string& text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos) return std::nullopt;
  ListenAddress address{.host = text.substr(0, colon)};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, address.port);
  if (error != std::errc() || stop != end) return std::nullopt;

  std::string& host = address.host;
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host == "localhost") host = "127.0.0.1";
  return address;
}

}  // namespace

ListenAddress ParseListenAddress(std::string_view flag, const std::string& text) {
  const std::optional<ListenAddress> address = Split(text);
  if (!address || !IsNumeric(address->host)) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("invalid {} \"{}\": give an IP address and a port, such as "
                               "127.0.0.1:5544 or 0.0.0.0:5544",
                               flag, text));
  }
  return *address;
}

std::string ToString(const ListenAddress& address) {
  if (address.host.find(':') == std::string::npos)
    return fmt::format("{}:{}", address.host, address.port);
  return fmt::format("[{}]:{}", address.host, address.port);
}

}  // namespace freshet
