#include "server/session/conversation.h"

#include <fmt/core.h>

#include <string>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/session/admission.h"

namespace freshet {
namespace {

// A smaller input buffer is not counted, so that a session can always be heard.
constexpr size_t kUncountedInputBytes = size_t{64} << 10;

}  // namespace

Conversation::Conversation(const Services& services, const LoginPolicy& policy, ClientLink& link,
                           ClientInfo client, Disconnect disconnect)
    : services_(services),
      policy_(policy),
      disconnect_(std::move(disconnect)),
      activity_(services.clock, std::move(client)),
      input_memory_(services.budget, MemoryUse::kQueries),
      session_(services, link, interrupter_.token()),
      protocol_(session_, interrupter_, services),
      greeting_(std::make_unique<Greeting>(services, policy, activity_.own().connection)) {
  session_.state().activity = &activity_;
  interrupter_.OnInterrupt([&link] { link.Wake(); });
}

Conversation::~Conversation() {
  if (key_) services_.sessions.Remove(*key_);
}

Conversation::Next Conversation::Advance(Patience patience) {
  const ZoneScope zone(session_.settings().zone());
  const StyleScope style(session_.settings().style());
  const ActivityScope activity(activity_);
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

std::chrono::milliseconds Conversation::idle_timeout() {
  if (activity_.own().is_active) return {};
  const Settings& settings = session_.settings();
  return session_.status() == pg::TransactionStatus::kIdle ? settings.idle_session_timeout()
                                                           : settings.idle_in_transaction_timeout();
}

SqlError Conversation::IdleTimeoutError() const {
  if (session_.status() == pg::TransactionStatus::kIdle)
    return {SqlState::kIdleSessionTimeout, "terminating connection due to idle-session timeout"};
  return {SqlState::kIdleInTransactionSessionTimeout,
          "terminating connection due to idle-in-transaction timeout"};
}

void Conversation::ReleaseMemory() {
  output().ReleaseMemory();
  input_.ReleaseMemory();
  ReserveInput();
}

Conversation::Next Conversation::Greet() {
  switch (greeting_->Advance(input_, output())) {
    case Greeting::Step::kNeedsInput:
      return Next::kNeedsInput;
    case Greeting::Step::kStartTls:
      return Next::kStartTls;
    case Greeting::Step::kFinished:
      return Next::kFinished;
    case Greeting::Step::kAuthenticated:
      Start();
      break;
    case Greeting::Step::kAnswered:
      break;
  }
  return Next::kCallAgain;
}

void Conversation::Start() {
  const std::unique_ptr<const Greeting> greeting = std::move(greeting_);
  output().AuthenticationOk();
  const pg::BackendKey key = key_.emplace(
      Admit(services_, greeting->catalog(), greeting->role(), greeting->parameters(),
            {&interrupter_, &activity_, disconnect_}, session_.state(), session_.output()));

  Settings& settings = session_.settings();
  settings.SetByServer("max_connections", std::to_string(services_.sessions.capacity()));
  settings.SetByServer("port", std::to_string(activity_.own().connection.server.port));
  settings.SetByServer("ssl", policy_.offers_tls ? "on" : "off");
  settings.ReportChanges(output());
  output().BackendKeyData(key);
  protocol_.WriteReady();
}

Conversation::Next Conversation::Serve(Patience patience) {
  for (;;) {
    if (protocol_.is_live()) {
      if (!protocol_.ContinueLive(patience)) return Next::kNeedsThread;
      if (protocol_.is_live()) return Next::kAwaitsChanges;
    }
    const std::optional<pg::Frame> frame = input_.PeekMessage();
    if (!frame) return Next::kNeedsInput;
    const pg::FrontendType type = pg::DecodeFrontendType(frame->type);
    if (type == pg::FrontendType::kTerminate) return Next::kFinished;
    if (patience == Patience::kMayWait &&
        interrupter_.cause() == Interrupter::Cause::kTermination) {
      return Next::kFinished;
    }
    if (!protocol_.Handle(type, frame->body, patience)) {
      // A cancel request that came while the session was idle is void.
      if (!protocol_.is_copying()) interrupter_.Clear();
      return protocol_.can_start_commit() ? Next::kNeedsCommit : Next::kNeedsThread;
    }
    input_.Consume(*frame);
    if (session_.output().full()) return Next::kCallAgain;
  }
}

void Conversation::ReserveInput() {
  const size_t bytes = input_.capacity() > kUncountedInputBytes ? input_.capacity() : 0;
  if (!input_memory_.TryResize(bytes)) {
    throw SqlError(SqlState::kOutOfMemory, "out of memory")
        .WithDetail(fmt::format("There is no room for a message of {} MB.", bytes >> 20));
  }
}

}  // namespace freshet
