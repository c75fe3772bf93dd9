#include "server/api/basic_login.h"

#include <absl/strings/match.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <string>

#include "server/api/route.h"
#include "server/coordinator/coordinator.h"
#include "server/session/admission.h"
#include "sql/types/oid.h"

namespace freshet {
namespace {

constexpr size_t kMaxPasswordBytes = 1024;
constexpr size_t kMaxRememberedRoles = 10'000;

struct Credentials {
  std::string user;
  std::string password;
};

HttpRefusal Unauthorized(std::string message) {
  return {http::Status::kUnauthorized, SqlError(SqlState::kInvalidPassword, std::move(message))};
}

Credentials DecodeCredentials(std::string_view authorization) {
  constexpr std::string_view kScheme = "Basic ";
  std::optional<std::string> pair;
  if (absl::EqualsIgnoreCase(std::string(authorization.substr(0, kScheme.size())), kScheme.data()))
    pair = pg::FromBase64(authorization.substr(kScheme.size()));
  const size_t colon = pair ? pair->find(':') : std::string::npos;
  if (colon == std::string::npos || pair->size() - colon - 1 > kMaxPasswordBytes)
    throw Unauthorized("the Authorization header holds no valid Basic credentials");
  return {std::string(FitName(std::string_view(*pair).substr(0, colon)).bytes),
          pair->substr(colon + 1)};
}

void RequireEncryption(const LoginPolicy& policy, const ClientInfo& client) {
  if (!MustEncrypt(policy, client)) return;
  throw HttpRefusal(
      http::Status::kForbidden,
      fmt::format("connections from host \"{}\" must use TLS", client.client.address));
}

}  // namespace

BasicLogin::BasicLogin(const Services& services, const LoginPolicy& policy)
    : services_(services), policy_(policy) {
  std::ranges::copy(pg::RandomBytes(digest_key_.size()), digest_key_.begin());
}

std::optional<HttpLogin> BasicLogin::Admit(std::string_view authorization, const ClientInfo& client,
                                           Patience patience) {
  RequireEncryption(policy_, client);
  HttpLogin login{services_.coordinator.Current()->catalog};
  const Credentials given =
      authorization.empty() ? Credentials() : DecodeCredentials(authorization);
  login.role =
      authorization.empty() ? login.catalog->Find(kFirstRole) : login.catalog->FindRole(given.user);
  const bool is_valid = login.role != nullptr && !HasExpired(*login.role, services_.clock);
  const bool has_password = is_valid && !login.role->role.verifier.empty();
  if (is_valid && !has_password && client.is_loopback) return login;
  if (authorization.empty()) throw Unauthorized("a user name and a password are required");
  if (has_password && Remembers(*login.role, given.password)) return login;
  if (patience == Patience::kNone) return std::nullopt;

  // The decoy takes as long to refuse, so that time tells no more than the answer does.
  const pg::ScramVerifier decoy = pg::DecoyVerifier(policy_.decoy_secret, given.user);
  const pg::ScramVerifier verifier =
      has_password ? pg::ScramVerifier::Parse(login.role->role.verifier).value_or(decoy) : decoy;
  if (!verifier.Accepts(given.password) || !has_password) {
    spdlog::warn("password authentication failed for a client at {}", client.client.address);
    throw Unauthorized("password authentication failed");
  }
  Remember(*login.role, given.password);
  return login;
}

pg::ScramKey BasicLogin::DigestOf(const Relation& role, std::string_view password) const {
  return pg::Hmac(digest_key_, fmt::format("{} {}", role.role.verifier, password));
}

bool BasicLogin::Remembers(const Relation& role, std::string_view password) {
  const pg::ScramKey digest = DigestOf(role, password);
  const std::lock_guard guard(mutex_);
  const auto found = proved_.find(role.id);
  return found != proved_.end() && pg::SameKey(found->second, digest);
}

void BasicLogin::Remember(const Relation& role, std::string_view password) {
  const pg::ScramKey digest = DigestOf(role, password);
  const std::lock_guard guard(mutex_);
  if (proved_.size() == kMaxRememberedRoles) proved_.clear();
  proved_[role.id] = digest;
}

}  // namespace freshet
