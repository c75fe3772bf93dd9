#include "server/session/greeting.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>
#include <variant>

#include "server/coordinator/coordinator.h"
#include "server/session/admission.h"
#include "server/transaction/session_directory.h"
#include "sql/types/oid.h"

namespace freshet {
namespace {

using Step = Greeting::Step;

constexpr size_t kNonceBytes = 18;
constexpr char kPasswordMessage = 'p';

bool AnyRoleHasPassword(const Catalog& catalog) {
  return std::ranges::any_of(
      catalog.relations(), [](const auto& entry) { return !entry.second->role.verifier.empty(); });
}

}  // namespace

Step Greeting::Advance(pg::InputBuffer& input, pg::BackendWriter& output) {
  if (scram_) return Exchange(*scram_, input, output);

  const std::optional<pg::Frame> frame = input.PeekStartupPacket();
  if (!frame) return Step::kNeedsInput;
  pg::StartupPacket packet = pg::DecodeStartupPacket(frame->body);
  input.Consume(*frame);

  if (const auto* cancel = std::get_if<pg::CancelRequest>(&packet)) {
    services_.sessions.Cancel(cancel->key);
    return Step::kFinished;
  }
  if (auto* startup = std::get_if<pg::StartupMessage>(&packet))
    return Identify(std::move(*startup), output);
  return AnswerEncryptionRequest(std::holds_alternative<pg::SslRequest>(packet), input, output);
}

Step Greeting::AnswerEncryptionRequest(bool for_tls, const pg::InputBuffer& input,
                                       pg::BackendWriter& output) {
  if (std::exchange(for_tls ? asked_for_tls_ : asked_for_gss_, true) || client_.encryption)
    throw SqlError(SqlState::kProtocolViolation, "encryption was requested again");
  if (!for_tls || !policy_.offers_tls) {
    output.RefuseEncryption();
    return Step::kAnswered;
  }
  // These bytes would otherwise pass for ones that had come through the tunnel.
  if (!input.pending().empty()) {
    throw SqlError(SqlState::kProtocolViolation, "received unencrypted data after SSL request")
        .WithDetail("Either the client is faulty, or someone on the way has added to its data.");
  }
  output.AcceptEncryption();
  return Step::kStartTls;
}

Step Greeting::Identify(pg::StartupMessage message, pg::BackendWriter& output) {
  CheckEncryption();
  if (message.minor_version > 0 || !message.protocol_options.empty())
    output.NegotiateProtocolVersion(message.protocol_options);
  parameters_ = std::move(message.parameters);
  user_ = FitName(FindParameter(parameters_, "user")).bytes;
  if (user_.empty()) {
    throw SqlError(SqlState::kInvalidAuthorization,
                   "no PostgreSQL user name specified in startup packet");
  }
  FindRole();

  if (client_.is_loopback) {
    if (role_ != nullptr && role_->role.verifier.empty() && !HasExpired(*role_, services_.clock))
      return Step::kAuthenticated;
    // While there is no password to get wrong, there is nothing for an unknown name to look like.
    if (!AnyRoleHasPassword(*catalog_) && role_ == nullptr) {
      throw SqlError(SqlState::kInvalidAuthorization,
                     fmt::format("role \"{}\" does not exist", user_))
          .WithHint("The first user is \"freshet\".");
    }
  }

  // The decoy is made for everyone, so that time tells no more than the answer does.
  const pg::ScramVerifier decoy = pg::DecoyVerifier(policy_.decoy_secret, user_);
  const std::string decoy_text = decoy.ToString();
  const bool has_password = role_ != nullptr && !role_->role.verifier.empty();
  const pg::ScramServer& scram = scram_.emplace(
      pg::ScramVerifier::Parse(has_password ? role_->role.verifier : decoy_text).value_or(decoy),
      client_.encryption ? client_.encryption->end_point : "",
      pg::ToBase64(pg::RandomBytes(kNonceBytes)));
  output.AuthenticationSasl(scram.mechanisms());
  return Step::kAnswered;
}

Step Greeting::Exchange(pg::ScramServer& scram, pg::InputBuffer& input, pg::BackendWriter& output) {
  if (input.pending().empty()) return Step::kNeedsInput;
  if (const char type = input.pending().front(); type != kPasswordMessage) {
    throw SqlError(
        SqlState::kProtocolViolation,
        fmt::format("expected SASL response, got message type {}", static_cast<uint8_t>(type)));
  }
  const std::optional<pg::Frame> frame = input.PeekMessage(pg::kMaxSaslMessageBytes);
  if (!frame) return Step::kNeedsInput;
  input.Consume(*frame);
  if (!scram.has_challenged()) {
    output.AuthenticationSaslContinue(scram.Challenge(frame->body));
    return Step::kAnswered;
  }

  // The role may have been dropped or given another password since the challenge.
  const RelationPtr challenged = role_;
  FindRole();
  const std::optional<std::string> signature = scram.Verify(frame->body);
  if (!signature || role_ == nullptr || challenged == nullptr ||
      role_->role.verifier != challenged->role.verifier || HasExpired(*role_, services_.clock)) {
    // The name is left out, since it is at times a password that was typed in the wrong place.
    spdlog::warn("password authentication failed for a client at {}", client_.client.address);
    throw SqlError(SqlState::kInvalidPassword,
                   fmt::format("password authentication failed for user \"{}\"", user_));
  }
  output.AuthenticationSaslFinal(*signature);
  return Step::kAuthenticated;
}

// A cancel request does not come here, since most clients cannot encrypt one.
void Greeting::CheckEncryption() const {
  if (!MustEncrypt(policy_, client_)) return;
  spdlog::warn("refused a client at {} that did not use TLS", client_.client.address);
  throw SqlError(SqlState::kInvalidAuthorization,
                 fmt::format("connections from host \"{}\" must use TLS", client_.client.address))
      .WithHint("Connect with sslmode=require or sslmode=verify-full.");
}

void Greeting::FindRole() {
  catalog_ = services_.coordinator.Current()->catalog;
  role_ = catalog_->FindRole(user_);
}

bool MustEncrypt(const LoginPolicy& policy, const ClientInfo& client) {
  if (client.encryption || policy.requires_tls == TlsRequirement::kNone) return false;
  return !client.is_loopback || policy.requires_tls == TlsRequirement::kAll;
}

std::string_view FindParameter(const pg::NamedValues& parameters, std::string_view wanted) {
  for (const auto& [name, value] : parameters) {
    if (name == wanted) return value;
  }
  return {};
}

}  // namespace freshet
