#include "server/database_sinks/jdbc_url.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <string>
#include <utility>

#include "sql/types/utf8.h"

namespace freshet {
namespace {

SqlError BadJdbcUrl(const std::string& cause) {
  return InvalidOption("option \"jdbc.url\" " + cause);
}

// As java.net.URLDecoder, which the drivers use.
std::string DecodeJdbcPart(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded += text[i] == '+' ? ' ' : text[i];
      continue;
    }
    if (i + 2 >= text.size() || !absl::ascii_isxdigit(text[i + 1]) ||
        !absl::ascii_isxdigit(text[i + 2]))
      throw BadJdbcUrl("has a % without two hexadecimal digits");
    decoded += absl::HexStringToBytes(std::string(text.substr(i + 1, 2)));
    i += 2;
  }
  if (!IsValidText(decoded)) throw BadJdbcUrl("has an escape that is not text");
  return decoded;
}

void ReadJdbcParameter(const std::string& name, const std::string& value, JdbcUrl& url) {
  const bool is_switch = value == "true" || value == "false";
  if (name == "user" || name == "password") {
    url.options[name] = value;
  } else if (name == "currentSchema" && url.is_postgres) {
    url.options["schema"] = value;
  } else if (name == "sslrootcert" && url.is_postgres) {
    url.options["ssl.root.cert"] = value;
  } else if (name == "sslmode" || name == "sslMode") {
    url.options["ssl_mode"] = value == "VERIFY_IDENTITY" ? "verify-full" : value;
  } else if (name == "ssl" && url.is_postgres && is_switch) {
    url.options.emplace("ssl_mode", value == "true" ? "verify-full" : "prefer");
  } else if (name == "useSSL" && !url.is_postgres && is_switch) {
    url.options.emplace("ssl_mode", value == "true" ? "required" : "disabled");
  } else {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "option \"jdbc.url\" has a parameter that is not supported")
        .WithHint(url.is_postgres ? "The parameters are user, password, currentSchema, ssl, "
                                    "sslmode and sslrootcert."
                                  : "The parameters are user, password, useSSL and sslMode.");
  }
}

}  // namespace

JdbcUrl ParseJdbcUrl(std::string_view url) {
  static const RE2 pattern(R"(jdbc:(postgresql|mysql|mariadb)://(?:([\w.-]+)|\[([\w:.]+)\]))"
                           R"((?::(\d+))?(?:/([^?]*))?(?:\?(.*))?)");
  std::string kind, host, address, port, database, parameters;
  if (!RE2::FullMatch(url, pattern, &kind, &host, &address, &port, &database, &parameters)) {
    throw BadJdbcUrl("is not the URL of one PostgreSQL, MySQL or MariaDB server")
        .WithHint("Write jdbc:postgresql://host:port/database, or likewise with mysql or mariadb.");
  }
  JdbcUrl parsed{.is_postgres = kind == "postgresql", .options = {{"host", host + address}}};
  if (!port.empty()) parsed.options["port"] = port;
  if (!database.empty()) parsed.options["database"] = DecodeJdbcPart(database);
  for (const auto parameter : absl::StrSplit(parameters, '&', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(parameter, absl::MaxSplits('=', 1));
    ReadJdbcParameter(parts.first, DecodeJdbcPart(parts.second), parsed);
  }
  return parsed;
}

}  // namespace freshet
