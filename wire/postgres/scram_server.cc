#include "wire/postgres/scram_server.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/types/sql_error.h"
#include "wire/postgres/field_reader.h"

namespace freshet::pg {
namespace {

constexpr std::string_view kMechanisms[] = {kScramPlus, kScram};
constexpr std::string_view kEndPointBinding = "p=tls-server-end-point";

SqlError Malformed(std::string detail) {
  return SqlError(SqlState::kProtocolViolation, "malformed SCRAM message")
      .WithDetail(std::move(detail));
}

// Up to a comma, which is skipped, or to the end.
std::string_view TakeField(std::string_view& rest) {
  const std::string_view field = rest.substr(0, rest.find(','));
  rest.remove_prefix(std::min(field.size() + 1, rest.size()));
  return field;
}

std::string_view TakeAttribute(std::string_view& rest, char name) {
  const std::string_view field = TakeField(rest);
  if (field.size() < 2 || field[0] != name || field[1] != '=')
    throw Malformed(fmt::format("Expected attribute \"{}\".", name));
  return field.substr(2);
}

bool IsPrintable(char character) { return character > ' ' && character <= '~'; }

}  // namespace

ScramServer::ScramServer(ScramVerifier verifier, std::string end_point, std::string nonce)
    : verifier_(std::move(verifier)), end_point_(std::move(end_point)), nonce_(std::move(nonce)) {}

std::span<const std::string_view> ScramServer::mechanisms() const {
  return std::span(kMechanisms).subspan(end_point_.empty() ? 1 : 0);
}

std::string ScramServer::Challenge(std::string_view initial_response) {
  FieldReader reader(initial_response);
  const std::string_view mechanism = reader.String();
  const int32_t length = reader.Int32();
  if (length <= 0) throw Malformed("The message is empty.");
  const std::string_view message = reader.Bytes(static_cast<size_t>(length));
  reader.ExpectEnd();

  std::string_view rest = message;
  CheckBindingChoice(mechanism, TakeField(rest));
  if (!TakeField(rest).empty()) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "client uses authorization identity, but it is not supported");
  }
  const std::string_view bare = rest;
  if (bare.starts_with("m=")) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "client requires an unsupported SCRAM extension");
  }
  TakeAttribute(rest, 'n');  // The user is that of the start-up packet.
  const std::string_view client_nonce = TakeAttribute(rest, 'r');
  if (!std::ranges::all_of(client_nonce, IsPrintable))
    throw Malformed("The nonce has a character that is not printable.");

  std::string binding(message.substr(0, message.size() - bare.size()));
  if (mechanism == kScramPlus) binding += end_point_;
  binding_ = ToBase64(binding);
  nonce_.insert(0, client_nonce);
  std::string challenge =
      fmt::format("r={},s={},i={}", nonce_, ToBase64(verifier_.salt), verifier_.iterations);
  transcript_ = fmt::format("{},{}", bare, challenge);
  return challenge;
}

std::optional<std::string> ScramServer::Verify(std::string_view response) const {
  std::string_view rest = response;
  if (TakeAttribute(rest, 'c') != binding_)
    throw SqlError(SqlState::kInvalidAuthorization, "SCRAM channel binding check failed");
  if (TakeAttribute(rest, 'r') != nonce_) {
    throw SqlError(SqlState::kProtocolViolation, "invalid SCRAM response")
        .WithDetail("Nonce does not match.");
  }

  // The proof comes last, after any extensions.
  const std::string_view signed_part = response.substr(0, response.rfind(','));
  rest = response.substr(signed_part.size() + 1);
  const std::optional<ScramKey> proof = KeyFromBase64(TakeAttribute(rest, 'p'));
  if (!proof) throw Malformed("Malformed proof in client-final-message.");

  const std::string transcript = fmt::format("{},{}", transcript_, signed_part);
  const ScramKey client_key = Xor(*proof, Hmac(verifier_.stored_key, transcript));
  if (!SameKey(Sha256(client_key), verifier_.stored_key)) return std::nullopt;
  return "v=" + ToBase64(BytesOf(Hmac(verifier_.server_key, transcript)));
}

void ScramServer::CheckBindingChoice(std::string_view mechanism, std::string_view flag) const {
  if (std::ranges::count(mechanisms(), mechanism) == 0) {
    throw SqlError(SqlState::kProtocolViolation,
                   "client selected an invalid SASL authentication mechanism");
  }
  if (mechanism == kScramPlus) {
    if (flag == kEndPointBinding) return;
    throw Malformed("SCRAM-SHA-256-PLUS needs channel binding of the type tls-server-end-point.");
  }
  if (flag != "n" && flag != "y") throw Malformed("Unexpected channel-binding flag.");

  // "y" says that the client could bind but saw no offer: someone on the way has removed it.
  if (flag == "y" && !end_point_.empty()) {
    throw SqlError(SqlState::kInvalidAuthorization, "SCRAM channel binding negotiation error")
        .WithDetail(
            "The client supports SCRAM channel binding but thinks the server does not. However, "
            "this server does support channel binding.");
  }
}

ScramVerifier DecoyVerifier(const ScramKey& secret, std::string_view user) {
  // A stored key is a hash, and no client key is known whose hash is all zeros.
  return {.salt = std::string(BytesOf(Hmac(secret, user)).substr(0, kScramSaltBytes))};
}

}  // namespace freshet::pg
