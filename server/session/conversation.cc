#include "server/session/conversation.h"

#include <fmt/core.h>

#include <string>
#include <variant>

#include "server/coordinator/coordinator.h"
#include "server/session/session_directory.h"

namespace freshet {
namespace {

// The one user, and the one database.
constexpr std::string_view kFreshet = "freshet";

// A client may ask for GSSAPI encryption and then for TLS.
constexpr int kMaxEncryptionRequests = 2;

// A smaller input buffer is not counted, so that a session can always be heard.
constexpr size_t kUncountedInputBytes = size_t{64} << 10;

std::string_view Lookup(const pg::NamedValues& parameters, std::string_view wanted) {
  for (const auto& [name, value] : parameters) {
    if (name == wanted) return value;
  }
  return {};
}

void CheckIdentity(const pg::NamedValues& parameters) {
  const std::string_view user = Lookup(parameters, "user");
  if (user.empty()) {
    throw SqlError(SqlState::kInvalidAuthorization,
                   "no PostgreSQL user name specified in startup packet");
  }
  if (user != kFreshet) {
    throw SqlError(SqlState::kInvalidAuthorization, fmt::format("role \"{}\" does not exist", user))
        .WithHint("Connect as the user \"freshet\".");
  }
  const std::string_view database = Lookup(parameters, "database");
  if (!database.empty() && database != kFreshet) {
    throw SqlError(SqlState::kInvalidCatalogName,
                   fmt::format("database \"{}\" does not exist", database))
        .WithHint("Connect to the database \"freshet\".");
  }
}

// A parameter of its own overrides the same setting within "options".
void ApplySettings(const pg::NamedValues& parameters, Settings& settings) {
  for (const auto& [name, value] : pg::DecodeCommandLineOptions(Lookup(parameters, "options"))) {
    settings.SetInitial(name, value);
  }
  for (const auto& [name, value] : parameters) {
    if (name == "user" || name == "database" || name == "options") continue;
    if (name != "replication") {
      settings.SetInitial(name, value);
    } else if (value != "false" && value != "off" && value != "no" && value != "0") {
      throw SqlError(SqlState::kFeatureNotSupported, "replication connections are not supported");
    }
  }
}

}  // namespace

Conversation::Conversation(const Services& services, ClientLink& link)
    : services_(services),
      input_memory_(services.budget, MemoryUse::kQueries),
      session_(services, link, interrupter_.token()),
      protocol_(session_, interrupter_, services) {}

Conversation::~Conversation() {
  if (key_) services_.sessions.Remove(*key_);
}

Conversation::Next Conversation::Advance(Patience patience) {
  const ZoneScope zone(session_.settings().zone());
  try {
    ReserveInput();
    return started() ? Serve(patience) : Greet();
  } catch (...) {
    // Whoever terminates a session knows why, and tells the client if it is still there.
    if (interrupter_.cause() != Interrupter::Cause::kTermination) {
      output().Report(pg::Severity::kFatal, ToSqlError(std::current_exception()));
    }
    return Next::kFinished;
  }
}

Conversation::Next Conversation::Greet() {
  const std::optional<pg::Frame> frame = input_.PeekStartupPacket();
  if (!frame) return Next::kNeedsInput;
  const pg::StartupPacket packet = pg::DecodeStartupPacket(frame->body);
  input_.Consume(*frame);

  if (const auto* cancel = std::get_if<pg::CancelRequest>(&packet)) {
    services_.sessions.Cancel(cancel->key);
    return Next::kFinished;
  }
  if (const auto* startup = std::get_if<pg::StartupMessage>(&packet)) {
    Start(*startup);
  } else if (++encryption_requests_ <= kMaxEncryptionRequests) {
    output().RefuseEncryption();
  } else {
    throw SqlError(SqlState::kProtocolViolation, "encryption was requested again after a refusal");
  }
  return Next::kCallAgain;
}

void Conversation::Start(const pg::StartupMessage& message) {
  if (message.minor_version > 0 || !message.protocol_options.empty()) {
    output().NegotiateProtocolVersion(message.protocol_options);
  }
  CheckIdentity(message.parameters);
  ApplySettings(message.parameters, session_.settings());
  const pg::BackendKey key = key_.emplace(services_.sessions.Add(interrupter_));

  output().AuthenticationOk();
  session_.settings().ReportChanges(output());
  output().BackendKeyData(key);
  protocol_.WriteReady();
}

Conversation::Next Conversation::Serve(Patience patience) {
  while (const std::optional<pg::Frame> frame = input_.PeekMessage()) {
    const pg::FrontendType type = pg::DecodeFrontendType(frame->type);
    if (type == pg::FrontendType::kTerminate) return Next::kFinished;
    if (patience == Patience::kMayWait &&
        interrupter_.cause() == Interrupter::Cause::kTermination) {
      return Next::kFinished;
    }
    if (!protocol_.Handle(type, frame->body, patience)) {
      interrupter_.Clear();  // A cancel request that came while the session was idle is void.
      return Next::kNeedsThread;
    }
    input_.Consume(*frame);
    if (session_.output().full()) return Next::kCallAgain;
  }
  return Next::kNeedsInput;
}

void Conversation::ReserveInput() {
  const size_t bytes = input_.capacity() > kUncountedInputBytes ? input_.capacity() : 0;
  if (!input_memory_.TryResize(bytes)) {
    throw SqlError(SqlState::kOutOfMemory, "out of memory")
        .WithDetail(fmt::format("There is no room for a message of {} MB.", bytes >> 20));
  }
}

}  // namespace freshet
