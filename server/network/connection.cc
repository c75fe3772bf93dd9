#include "server/network/connection.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <cerrno>
#include <utility>

#include "server/coordinator/coordinator.h"

namespace freshet {
namespace {

using boost::system::error_code;
using std::chrono::steady_clock;
using Next = Conversation::Next;

constexpr std::chrono::seconds kLoginTimeout{60};
constexpr std::chrono::seconds kDozeAfter{1};

// How often a running statement's deadline is checked, and whether its client is still there.
constexpr std::chrono::milliseconds kWatchInterval{100};

// Likewise for a subscriber, of which there may be thousands with nothing to do.
constexpr std::chrono::seconds kHangupCheckInterval{1};

bool Poll(int socket, int16_t events, std::chrono::milliseconds timeout) {
  pollfd watched{.fd = socket, .events = events};
  return poll(&watched, 1, static_cast<int>(timeout.count())) > 0;
}

}  // namespace

Connection::Connection(Socket socket, ClientInfo client, const ConnectionContext& context)
    : context_(context),
      socket_(std::move(socket)),
      descriptor_(socket_.native_handle()),
      executor_(socket_.get_executor()),
      address_(client.client.address),
      conversation_(context.services, context.login, *this, std::move(client),
                    [this](SqlError reason) { StopFromAnyThread(std::move(reason)); }),
      watch_timer_(executor_),
      alarm_(executor_),
      change_timer_(executor_) {}

Connection::~Connection() { LeaveWaitingRoom(); }

void Connection::EnterWaitingRoom() {
  ticket_ = context_.waiting_room.Enter(address_, steady_clock::now(), [this] {
    StopFromAnyThread(SqlError(SqlState::kTooManyConnections, "sorry, too many clients already")
                          .WithDetail("Too many connections are waiting to log in."));
  });
}

void Connection::LeaveWaitingRoom() {
  if (ticket_) context_.waiting_room.Leave(*ticket_);
  ticket_.reset();
}

Task<void> Connection::Serve() {
  PrepareSocket(socket_);
  deadline_ = steady_clock::now() + kLoginTimeout;
  SetAlarm(deadline_);
  try {
    co_await Converse();
  } catch (...) {
    Stop(ToSqlError(std::current_exception()));
  }
  deadline_ = doze_time_ = kNever;
  alarm_.cancel();
  SayFarewell();
  if (conversation_.has_changes()) co_await RunOnPool([this] { conversation_.Abort(); });
}

void Connection::Stop(SqlError reason) {
  if (!farewell_) farewell_ = std::move(reason);
  conversation_.interrupter().Interrupt(Interrupter::Cause::kTermination);
  error_code ignored;
  socket_.cancel(ignored);
}

// The directory and the waiting room call this under their mutexes, which the destructor takes, so
// the members that it uses are still there.
void Connection::StopFromAnyThread(SqlError reason) {
  asio::post(executor_, [weak = weak_from_this(), reason = std::move(reason)] {
    if (const std::shared_ptr<Connection> self = weak.lock()) self->Stop(reason);
  });
}

void Connection::Send(std::string_view bytes) {
  Interrupter& interrupter = conversation_.interrupter();
  for (bytes = TrySend(Seal(bytes)); !bytes.empty() && !broken_; bytes = TrySend(bytes)) {
    // A statement that is cancelled must end, and free its locks, even if its client never reads.
    if (const Interrupter::Cause cause = interrupter.cause(); cause != Interrupter::Cause::kNone) {
      broken_ = cause == Interrupter::Cause::kTermination;
      break;
    }
    const WaitScope wait({"Client", "ClientWrite"});
    Poll(descriptor_, POLLOUT, kWatchInterval);
  }
  backlog_ = std::string(bytes);
  if (tls_) tls_->ClearOutput();
  if (broken_) interrupter.Interrupt(Interrupter::Cause::kTermination);
}

// Its callers hold mutexes that the destructor takes, as for StopFromAnyThread.
void Connection::Wake() {
  asio::post(executor_, [weak = weak_from_this()] {
    if (const std::shared_ptr<Connection> self = weak.lock()) {
      self->is_woken_ = true;
      self->change_timer_.cancel();
    }
  });
}

Task<void> Connection::Converse() {
  error_code error;
  bool peer_is_done = false;
  while (!farewell_) {
    Next next = conversation_.Advance(Patience::kNone);
    if (next == Next::kNeedsCommit) {
      deadline_ = kNever;
      co_await Commit();
      continue;
    }
    if (next == Next::kNeedsThread) {
      deadline_ = kNever;
      co_await RunOnPool([&] { next = conversation_.Advance(Patience::kMayWait); });
    }
    if (farewell_) break;
    StartIdleTimeout();

    const std::string_view unsent = TrySend(Seal(conversation_.output().bytes()));
    if (!unsent.empty() && !broken_) {
      co_await asio::async_write(socket_, asio::buffer(unsent), Into(error));
      broken_ = error.failed();
    }
    conversation_.output().Clear();
    if (!backlog_.empty()) std::string().swap(backlog_);
    if (tls_) tls_->ClearOutput();
    if (broken_ || farewell_ || next == Next::kFinished) break;
    if (next == Next::kCallAgain) continue;
    if (next == Next::kStartTls) tls_ = std::make_unique<TlsStream>(*context_.tls);
    if (peer_is_done) break;
    if (next == Next::kAwaitsChanges) {
      co_await AwaitChanges();
      continue;
    }

    const std::span<char> space = conversation_.input().Space();
    doze_time_ = steady_clock::now() + kDozeAfter;
    SetAlarm(doze_time_);
    const size_t received =
        co_await socket_.async_read_some(asio::buffer(space.data(), space.size()), Into(error));
    doze_time_ = kNever;
    if (error == asio::error::operation_aborted && !farewell_) {
      ReleaseMemory();
      co_await socket_.async_wait(Socket::wait_read, Into(error));
    }
    if (error) break;
    if (received > 0) peer_is_done = !Receive(space.first(received));
  }
}

// A commit cannot be cancelled, so there is nothing to watch.
Task<void> Connection::Commit() {
  conversation_.StartCommit(
      [this, executor = executor_] { asio::post(executor, [this] { watch_timer_.cancel(); }); });
  error_code cancelled;
  watch_timer_.expires_at(kNever);
  co_await watch_timer_.async_wait(Into(cancelled));
}

// It always yields, so that a subscriber with much to read does not keep the thread to itself.
Task<void> Connection::AwaitChanges() {
  error_code cancelled;
  change_timer_.expires_at(is_woken_ ? TimePoint()
                                     : std::min(conversation_.wake_time(), next_hangup_check_));
  co_await change_timer_.async_wait(Into(cancelled));
  is_woken_ = false;
  const TimePoint now = steady_clock::now();
  if (now < next_hangup_check_) co_return;
  next_hangup_check_ = now + kHangupCheckInterval;
  ReleaseMemory();
  if (Poll(descriptor_, POLLRDHUP, {}))
    conversation_.interrupter().Interrupt(Interrupter::Cause::kTermination);
}

// Watches the client meanwhile, so that no statement runs on for one that has gone.
Task<void> Connection::RunOnPool(std::function<void()> work) {
  bool done = false;
  context_.pool.Run([&, executor = executor_] {
    work();
    asio::post(executor, [&] {
      done = true;
      watch_timer_.cancel();
    });
  });
  for (;;) {
    error_code cancelled;
    watch_timer_.expires_after(kWatchInterval);
    co_await watch_timer_.async_wait(Into(cancelled));
    if (done) break;
    conversation_.interrupter().CheckDeadline(context_.services.clock.Steady());
    if (Poll(descriptor_, POLLRDHUP, {})) {
      conversation_.interrupter().Interrupt(Interrupter::Cause::kTermination);
    }
  }
}

// It also covers the time for which the client leaves the last reply unread.
void Connection::StartIdleTimeout() {
  if (!conversation_.started()) return;
  LeaveWaitingRoom();
  const std::chrono::milliseconds timeout = conversation_.idle_timeout();
  deadline_ = timeout.count() > 0 ? steady_clock::now() + timeout : kNever;
  SetAlarm(deadline_);
}

// `bytes` lie at the start of the input's space. False if no more can follow them.
bool Connection::Receive(std::span<const char> bytes) {
  if (!tls_) {
    conversation_.input().Received(bytes.size());
    return true;
  }
  const bool was_established = tls_->is_established();
  const bool is_open =
      tls_->Decrypt(std::string(bytes.data(), bytes.size()), conversation_.input());
  if (tls_->is_established() && !was_established) conversation_.NoteEncryption(tls_->Describe());
  return is_open;
}

void Connection::ReleaseMemory() {
  conversation_.ReleaseMemory();
  if (tls_) tls_->ReleaseMemory();
}

// Without waiting, since the client may not be reading.
void Connection::SayFarewell() {
  if (broken_ || !backlog_.empty()) return;
  pg::BackendWriter& output = conversation_.output();
  if (farewell_) output.Report(pg::Severity::kFatal, *farewell_);
  if (tls_) {
    tls_->Encrypt(output.bytes());
    tls_->Close();
  }
  TrySend(tls_ ? tls_->output() : output.bytes());
}

// What goes to the socket for `bytes`, after the backlog and anything that TLS has to say.
std::string_view Connection::Seal(std::string_view bytes) {
  if (tls_) {
    tls_->Encrypt(bytes);
    bytes = tls_->output();
  }
  return backlog_.empty() ? bytes : std::string_view(backlog_.append(bytes));
}

// Returns what the socket has no room for.
std::string_view Connection::TrySend(std::string_view bytes) {
  if (bytes.empty() || broken_) return bytes;
  const ssize_t sent = send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (sent >= 0) return bytes.substr(static_cast<size_t>(sent));
  broken_ = errno != EAGAIN && errno != EINTR;
  return bytes;
}

void Connection::SetAlarm(TimePoint time) {
  if (time >= alarm_time_) return;
  alarm_time_ = time;
  alarm_.expires_at(time);
  alarm_.async_wait([weak = weak_from_this()](const error_code& cancelled) {
    if (const std::shared_ptr<Connection> self = weak.lock(); self && !cancelled) self->OnAlarm();
  });
}

void Connection::OnAlarm() {
  const TimePoint now = steady_clock::now();
  alarm_time_ = kNever;
  if (now >= deadline_) {
    if (conversation_.started()) return Stop(conversation_.IdleTimeoutError());
    return Stop(SqlError(SqlState::kProtocolViolation,
                         fmt::format("no log-in within {} s", kLoginTimeout.count())));
  }
  if (now >= doze_time_) {
    doze_time_ = kNever;
    error_code ignored;
    socket_.cancel(ignored);
  }
  SetAlarm(std::min(deadline_, doze_time_));
}

}  // namespace freshet
