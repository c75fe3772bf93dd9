// The server's side of one SCRAM-SHA-256 exchange. Each step takes the body of a password message,
// and throws 08P01 if it is malformed.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "wire/postgres/scram.h"

namespace freshet::pg {

inline constexpr size_t kMaxSaslMessageBytes = 1024;  // As in PostgreSQL.

class ScramServer {
 public:
  // `end_point` is the hash of the server's certificate (RFC 5929), or empty if there is no channel
  // to bind to. `nonce` is random, printable and without commas.
  ScramServer(ScramVerifier verifier, std::string end_point, std::string nonce);

  std::span<const std::string_view> mechanisms() const;  // The best first.

  // Takes SASLInitialResponse, and gives the data of AuthenticationSASLContinue.
  std::string Challenge(std::string_view initial_response);
  bool has_challenged() const { return !transcript_.empty(); }

  // Takes SASLResponse, and gives the data of AuthenticationSASLFinal if the proof is right.
  std::optional<std::string> Verify(std::string_view response) const;

 private:
  void CheckBindingChoice(std::string_view mechanism, std::string_view flag) const;

  ScramVerifier verifier_;
  std::string end_point_;
  std::string nonce_;       // After the challenge, with the client's before it.
  std::string binding_;     // What the client must repeat, in base 64.
  std::string transcript_;  // The messages that both sides sign.
};

// Stands in for a user who has no password or does not exist. No password fits it, and its salt is
// always the same for one name, as a real one is.
ScramVerifier DecoyVerifier(const ScramKey& secret, std::string_view user);

}  // namespace freshet::pg
