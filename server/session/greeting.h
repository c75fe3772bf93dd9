// What is said before a client is known: requests for encryption, a cancel request or the start-up
// packet, and the proof of its password.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "server/session/tls_requirement.h"
#include "server/transaction/services.h"
#include "server/transaction/session_activity.h"
#include "sql/catalog/catalog.h"
#include "wire/postgres/backend_writer.h"
#include "wire/postgres/input_buffer.h"
#include "wire/postgres/scram_server.h"

namespace freshet {

struct LoginPolicy {
  bool offers_tls = false;
  TlsRequirement requires_tls = TlsRequirement::kNone;
  pg::ScramKey decoy_secret{};  // Outlasts restarts, as the salts of real users do.
};

// Whether the client may not log in, for want of TLS.
bool MustEncrypt(const LoginPolicy& policy, const ClientInfo& client);

// Never waits. It throws when the client is to be turned away.
class Greeting {
 public:
  enum class Step : uint8_t {
    kNeedsInput,
    kAnswered,
    kStartTls,  // All after this answer is encrypted.
    kFinished,  // It was a cancel request.
    kAuthenticated,
  };

  // The arguments outlive it.
  Greeting(const Services& services, const LoginPolicy& policy, const ClientInfo& client)
      : services_(services), policy_(policy), client_(client) {}

  // Takes at most one message.
  Step Advance(pg::InputBuffer& input, pg::BackendWriter& output);

  // After kAuthenticated. The role is one of the catalog's.
  const pg::NamedValues& parameters() const { return parameters_; }
  const Catalog& catalog() const { return *catalog_; }
  const Relation& role() const { return *role_; }

 private:
  Step AnswerEncryptionRequest(bool for_tls, const pg::InputBuffer& input,
                               pg::BackendWriter& output);
  Step Identify(pg::StartupMessage message, pg::BackendWriter& output);
  Step Exchange(pg::ScramServer& scram, pg::InputBuffer& input, pg::BackendWriter& output);
  void CheckEncryption() const;
  void FindRole();

  const Services& services_;
  const LoginPolicy& policy_;
  const ClientInfo& client_;
  bool asked_for_tls_ = false;
  bool asked_for_gss_ = false;
  pg::NamedValues parameters_;
  std::string user_;
  CatalogPtr catalog_;
  RelationPtr role_;  // Null if there is none of that name.
  std::optional<pg::ScramServer> scram_;
};

// Empty if it was not given.
std::string_view FindParameter(const pg::NamedValues& parameters, std::string_view wanted);

}  // namespace freshet
