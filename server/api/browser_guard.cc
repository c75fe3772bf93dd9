#include "server/api/browser_guard.h"

#include <absl/strings/ascii.h>
#include <arpa/inet.h>

#include <string>

#include "server/api/route.h"

namespace freshet {
namespace {

std::string LowerField(const http::RequestHead& request, std::string_view name) {
  return absl::AsciiStrToLower(std::string(request.Find(name).value_or("")));
}

bool IsBeyondDns(const std::string& authority) {
  in6_addr address{};
  if (authority.starts_with('[')) {
    const std::string host = authority.substr(1, authority.find(']') - 1);
    return inet_pton(AF_INET6, host.c_str(), &address) == 1;
  }
  const std::string host = authority.substr(0, authority.find(':'));
  return host == "localhost" || inet_pton(AF_INET, host.c_str(), &address) == 1;
}

}  // namespace

void RefuseOtherOrigins(const http::RequestHead& request, bool is_encrypted) {
  if (!request.Find("origin")) return;
  const std::string origin = LowerField(request, "origin");
  const std::string host = LowerField(request, "host");
  // A proxy may have taken the encryption off.
  if (origin == "https://" + host || (!is_encrypted && origin == "http://" + host)) return;
  throw HttpRefusal(http::Status::kForbidden, "requests from another origin are not allowed");
}

void RefuseForeignHost(const http::RequestHead& request) {
  // Every browser sends one.
  if (!request.Find("host") || IsBeyondDns(LowerField(request, "host"))) return;
  throw HttpRefusal(
      http::Status::kForbidden,
      SqlError(SqlState::kInvalidAuthorization, "this host name is allowed only with a password")
          .WithHint("Connect to localhost or an IP address, or as a role that has a password."));
}

}  // namespace freshet
