// Which options of a connector hold a secret, whose value no message, log or catalog may show.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace freshet {

// Of a webhook, whose URL too may hold a token.
inline constexpr std::string_view kHeaderOptionPrefix = "header.";

inline bool IsSecretOption(std::string_view name) {
  if (name == "url" || name.starts_with(kHeaderOptionPrefix)) return true;
  constexpr std::array kEndings = {
      "password",   "secret",        "key.pem",  "ssl_key",   "jaas.config", "oauthbearer.config",
      "secret.key", "session.token", "jdbc.url", "user-info", "keystore.key"};
  return std::ranges::any_of(kEndings, [&](const char* ending) { return name.ends_with(ending); });
}

}  // namespace freshet
