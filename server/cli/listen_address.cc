#include "server/cli/listen_address.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <charconv>
#include <optional>

#include "sql/types/sql_error.h"

namespace freshet {
namespace {

// Nothing if `host` is no numeric address.
std::optional<bool> IsLoopback(const std::string& host) {
  in_addr v4{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1)
    return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  in6_addr v6{};
  if (inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return std::nullopt;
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
  const std::optional<bool> loopback = address ? IsLoopback(address->host) : std::nullopt;
  if (!address || !loopback) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("invalid {} \"{}\": give a loopback address and a port, such as "
                               "127.0.0.1:5544",
                               flag, text));
  }
  if (!*loopback) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("cannot use {} {}: Freshet has no passwords, so it listens on "
                               "loopback addresses only",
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
