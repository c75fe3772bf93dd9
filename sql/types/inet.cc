#include "sql/types/inet.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "sql/types/sql_error.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

constexpr size_t kIpv4Bytes = 4;
constexpr size_t kIpv6Bytes = 16;

// A NULL row has no bytes, and reads as this.
constexpr std::string_view kNoAddress("\0\0\0\0", kIpv4Bytes);

int BitsOf(std::string_view address) { return static_cast<int>(address.size()) * 8; }

std::optional<std::string> ParseAddress(std::string_view text) {
  const bool is_ipv6 = text.find(':') != std::string_view::npos;
  std::string address(is_ipv6 ? kIpv6Bytes : kIpv4Bytes, '\0');
  if (inet_pton(is_ipv6 ? AF_INET6 : AF_INET, std::string(text).c_str(), address.data()) != 1)
    return std::nullopt;
  return address;
}

}  // namespace

std::string_view Inet::address() const {
  return bytes.empty() ? kNoAddress : bytes.substr(bytes.size() - static_cast<size_t>(bytes[0]));
}

int Inet::prefix_length() const {
  return bytes.empty() ? 0 : static_cast<uint8_t>(bytes[1 + static_cast<size_t>(bytes[0])]);
}

Inet MakeInet(std::string_view address, int prefix_length, Arena& arena) {
  std::string bytes(1, static_cast<char>(address.size()));
  int bits_left = prefix_length;
  for (const char byte : address) {
    bytes += static_cast<char>(byte & (0xFF00 >> std::clamp(bits_left, 0, 8)));
    bits_left -= 8;
  }
  bytes += static_cast<char>(prefix_length);
  bytes += address;
  return {arena.Copy(bytes)};
}

Inet ParseInet(std::string_view text, Arena& arena) {
  const size_t slash = text.find('/');
  if (const std::optional<std::string> address = ParseAddress(text.substr(0, slash))) {
    if (slash == std::string_view::npos) return MakeInet(*address, BitsOf(*address), arena);
    const std::string_view digits = text.substr(slash + 1);
    const std::optional<int64_t> length = DigitsValue(digits);
    if (length && std::ranges::all_of(digits, IsDigit) && *length <= BitsOf(*address))
      return MakeInet(*address, static_cast<int>(*length), arena);
  }
  throw SqlError(SqlState::kInvalidTextRepresentation,
                 fmt::format("invalid input syntax for type inet: \"{}\"", text));
}

void AppendInetHost(Inet value, std::string& out) {
  const std::string_view address = value.address();
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(address.size() == kIpv4Bytes ? AF_INET : AF_INET6, address.data(), text.data(),
            text.size());
  out += text.data();
}

void AppendInet(Inet value, std::string& out) {
  AppendInetHost(value, out);
  if (value.prefix_length() != BitsOf(value.address()))
    out += fmt::format("/{}", value.prefix_length());
}

}  // namespace freshet
