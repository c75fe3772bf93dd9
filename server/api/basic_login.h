// Finds the role of a request by Basic authentication, under the rules of the SQL port.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string_view>

#include "server/session/greeting.h"
#include "server/session/patience.h"

namespace freshet {

struct HttpLogin {
  CatalogPtr catalog;
  RelationPtr role;  // It has proved its password, if it has one.
};

// Thread-safe.
class BasicLogin {
 public:
  BasicLogin(const Services& services, const LoginPolicy& policy);  // `services` outlive it.

  // `authorization` is that header, or empty for the first role without a password. Throws 401 or
  // 403. Gives nothing if it has a password to hash, and no patience.
  std::optional<HttpLogin> Admit(std::string_view authorization, const ClientInfo& client,
                                 Patience patience);

 private:
  pg::ScramKey DigestOf(const Relation& role, std::string_view password) const;
  bool Remembers(const Relation& role, std::string_view password);
  void Remember(const Relation& role, std::string_view password);

  const Services& services_;
  LoginPolicy policy_;
  pg::ScramKey digest_key_;

  // A quick digest of the verifier and the password that each role last proved, so that a client
  // that connects for each request does not pay for thousands of rounds each time.
  std::mutex mutex_;  // Guards it.
  std::map<RelationId, pg::ScramKey> proved_;
};

}  // namespace freshet
