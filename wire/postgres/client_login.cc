#include "wire/postgres/client_login.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <openssl/evp.h>

#include <array>
#include <utility>
#include <vector>

#include "sql/types/binary_numbers.h"
#include "sql/types/sql_error.h"
#include "wire/postgres/field_reader.h"

namespace freshet::pg {
namespace {

enum class LoginRequest : int32_t {
  kOk = 0,
  kClearText = 3,
  kMd5 = 5,
  kSasl = 10,
  kSaslContinue = 11,
  kSaslFinal = 12,
};

constexpr size_t kMd5SaltBytes = 4;

// Deriving the keys cannot be cancelled, and takes about a second at this count.
constexpr int kMaxServerIterations = 2'000'000;

SqlError BadLoginRequest(std::string_view what) {
  return {SqlState::kProtocolViolation, fmt::format("the server sent {}", what)};
}

std::string Md5Hex(std::string_view bytes) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned int size = 0;
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), &size, EVP_md5(), nullptr) != 1)
    throw SqlError(SqlState::kFeatureNotSupported, "this system's OpenSSL does not allow MD5");
  return absl::BytesToHexString(std::string(digest.begin(), digest.begin() + size));
}

}  // namespace

ClientLogin::ClientLogin(std::string user, std::string password, std::string end_point,
                         std::string nonce)
    : user_(std::move(user)),
      password_(std::move(password)),
      end_point_(std::move(end_point)),
      nonce_(std::move(nonce)) {}

std::optional<std::string> ClientLogin::Answer(std::string_view request) {
  FieldReader fields(request);
  const auto kind = static_cast<LoginRequest>(fields.Int32());
  switch (kind) {
    case LoginRequest::kOk:
      Move(step_ == Step::kStart ? Step::kStart : Step::kProven, Step::kAccepted);
      return std::nullopt;
    case LoginRequest::kClearText:
      Move(Step::kStart, Step::kProven);
      return Password() + '\0';
    case LoginRequest::kMd5:
      Move(Step::kStart, Step::kProven);
      return "md5" + Md5Hex(Md5Hex(Password() + user_).append(fields.Bytes(kMd5SaltBytes))) + '\0';
    case LoginRequest::kSasl:
      Move(Step::kStart, Step::kAwaitsChallenge);
      return StartScram(fields.rest());
    case LoginRequest::kSaslContinue:
      Move(Step::kAwaitsChallenge, Step::kAwaitsProof);
      return AnswerChallenge(fields.rest());
    case LoginRequest::kSaslFinal:
      Move(Step::kAwaitsProof, Step::kProven);
      CheckProof(fields.rest());
      return std::nullopt;
  }
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("the server asks for authentication method {}, which is not supported",
                             static_cast<int32_t>(kind)))
      .WithHint("Use scram-sha-256 for this user in the server's pg_hba.conf.");
}

const std::string& ClientLogin::Password() const {
  if (password_.empty())
    throw SqlError(SqlState::kInvalidPassword, "the server asks for a password, and none is given");
  return password_;
}

void ClientLogin::Move(Step from, Step to) {
  if (step_ != from) throw BadLoginRequest("a step of authentication out of order");
  step_ = to;
}

std::string ClientLogin::StartScram(std::string_view mechanisms) {
  bool offers_plain = false;
  bool offers_plus = false;
  FieldReader names(mechanisms);
  for (std::string_view name = names.String(); !name.empty(); name = names.String()) {
    offers_plain = offers_plain || name == kScram;
    offers_plus = offers_plus || name == kScramPlus;
  }
  const bool binds = offers_plus && !end_point_.empty();
  if (!binds && !offers_plain) throw BadLoginRequest("no SASL mechanism that is supported");

  // "y" lets a server that did offer binding see that someone on the way removed the offer.
  const std::string unbound = end_point_.empty() ? "n,," : "y,,";
  const std::string header = binds ? "p=tls-server-end-point,," : unbound;
  binding_ = ToBase64(binds ? header + end_point_ : header);
  const std::string message = fmt::format("{}n=,r={}", header, nonce_);
  std::string reply(binds ? kScramPlus : kScram);
  reply += '\0';
  SendNumber(static_cast<int32_t>(message.size()), reply);
  return reply + message;
}

std::string ClientLogin::AnswerChallenge(std::string_view challenge) {
  const std::vector<std::string> parts = absl::StrSplit(std::string(challenge), ',');
  int iterations = 0;
  const bool is_well_formed = parts.size() >= 3 && parts[0].starts_with("r=" + nonce_) &&
                              parts[1].starts_with("s=") && parts[2].starts_with("i=") &&
                              absl::SimpleAtoi(parts[2].substr(2), &iterations) && iterations > 0;
  const std::optional<std::string> salt =
      is_well_formed ? FromBase64(parts[1].substr(2)) : std::nullopt;
  if (!salt) throw BadLoginRequest("a malformed SCRAM challenge");
  if (iterations > kMaxServerIterations)
    throw BadLoginRequest(fmt::format("more than {} SCRAM iterations", kMaxServerIterations));

  const ScramKeys keys = DeriveScramKeys(Password(), *salt, iterations);
  const std::string signed_part = fmt::format("c={},{}", binding_, parts[0]);
  const std::string transcript = fmt::format("n=,r={},{},{}", nonce_, challenge, signed_part);
  server_signature_ = Hmac(keys.server_key, transcript);
  const ScramKey proof = Xor(keys.client_key, Hmac(keys.stored_key, transcript));
  return fmt::format("{},p={}", signed_part, ToBase64(BytesOf(proof)));
}

void ClientLogin::CheckProof(std::string_view proof) const {
  const std::optional<ScramKey> signature =
      proof.starts_with("v=") ? KeyFromBase64(proof.substr(2, proof.find(',') - 2)) : std::nullopt;
  if (!signature || !SameKey(*signature, server_signature_)) {
    throw SqlError(SqlState::kInvalidAuthorization,
                   "the server did not prove that it knows the password");
  }
}

}  // namespace freshet::pg
