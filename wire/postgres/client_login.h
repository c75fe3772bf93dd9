// A client's answers to a server's requests for a password: SCRAM-SHA-256, MD5 or clear text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "wire/postgres/scram.h"

namespace freshet::pg {

class ClientLogin {
 public:
  // `end_point` binds SCRAM to a TLS connection, and is empty without one. `nonce` is printable.
  ClientLogin(std::string user, std::string password, std::string end_point, std::string nonce);

  // Takes the body of an Authentication message, and gives that of the reply, if it needs one.
  // Throws if the method is unknown, or the server does not prove that it knows the password.
  std::optional<std::string> Answer(std::string_view request);

  bool is_accepted() const { return step_ == Step::kAccepted; }

 private:
  enum class Step { kStart, kAwaitsChallenge, kAwaitsProof, kProven, kAccepted };

  const std::string& Password() const;
  void Move(Step from, Step to);
  std::string StartScram(std::string_view mechanisms);
  std::string AnswerChallenge(std::string_view challenge);
  void CheckProof(std::string_view proof) const;

  std::string user_;
  std::string password_;
  std::string end_point_;
  std::string nonce_;

  Step step_ = Step::kStart;
  std::string binding_;
  ScramKey server_signature_{};
};

}  // namespace freshet::pg
