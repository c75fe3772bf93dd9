#include "server/network/sql_server.h"

#include <fmt/core.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <atomic>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <cerrno>
#include <chrono>
#include <deque>
#include <optional>
#include <set>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/network/elastic_pool.h"
#include "server/network/thread.h"
#include "server/session/conversation.h"
#include "server/session/lock_table.h"
#include "server/session/session_directory.h"

namespace freshet {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using Next = Conversation::Next;

// Naming the executor spares every operation a type-erased one.
using Executor = asio::io_context::executor_type;
using Socket = tcp::socket::rebind_executor<Executor>::other;
using Acceptor = tcp::acceptor::rebind_executor<Executor>::other;
using Timer = asio::steady_timer::rebind_executor<Executor>::other;
template <typename T>
using Task = asio::awaitable<T, Executor>;

// Sockets beyond the sessions are for cancel requests, and for telling a client why it is refused.
constexpr size_t kMaxSockets = kMaxSessions + 100;
constexpr std::chrono::seconds kStartupTimeout{60};
constexpr std::chrono::milliseconds kAcceptRetryDelay{100};

// How often a running statement's deadline is checked, and whether its client is still there.
constexpr std::chrono::milliseconds kWatchInterval{100};

auto Into(error_code& error) {
  return asio::redirect_error(asio::use_awaitable_t<Executor>(), error);
}

void LogFailure(const std::exception_ptr& thrown) {
  if (thrown) spdlog::error("could not serve a client: {}", ToSqlError(thrown).message());
}

bool Poll(int socket, int16_t events, std::chrono::milliseconds timeout) {
  pollfd watched{.fd = socket, .events = events};
  return poll(&watched, 1, static_cast<int>(timeout.count())) > 0;
}

// One client. It belongs to its I/O thread, except that a pool thread has the conversation and
// writes to the socket while RunOnPool is waiting for it.
class Connection final : public ClientLink, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, const Services& services, ElasticPool& pool)
      : socket_(std::move(socket)),
        descriptor_(socket_.native_handle()),
        startup_timer_(socket_.get_executor()),
        watch_timer_(socket_.get_executor()),
        clock_(services.clock),
        pool_(pool),
        conversation_(services, *this) {}

  Task<void> Serve() {
    socket_.non_blocking(true);
    socket_.set_option(tcp::no_delay(true));
    socket_.set_option(asio::socket_base::keep_alive(true));
    LimitStartup();
    try {
      co_await Converse();
    } catch (...) {
      Stop(ToSqlError(std::current_exception()));
    }
    startup_timer_.cancel();
    if (farewell_ && !broken_) {
      conversation_.output().Report(pg::Severity::kFatal, *farewell_);
      TrySend(conversation_.output().bytes());
    }
    if (conversation_.has_changes()) co_await RunOnPool([this] { conversation_.Abort(); });
  }

  // Ends the session, and tells the client `reason` if it will listen.
  void Stop(SqlError reason) {
    if (!farewell_) farewell_ = std::move(reason);
    conversation_.interrupter().Interrupt(Interrupter::Cause::kTermination);
    error_code ignored;
    socket_.cancel(ignored);
  }

  void Send(std::string_view bytes) override {
    Interrupter& interrupter = conversation_.interrupter();
    for (bytes = TrySend(bytes); !bytes.empty() && !broken_; bytes = TrySend(bytes)) {
      if (interrupter.cause() == Interrupter::Cause::kTermination) {
        broken_ = true;
        break;
      }
      Poll(descriptor_, POLLOUT, kWatchInterval);
    }
    if (broken_) interrupter.Interrupt(Interrupter::Cause::kTermination);
  }

 private:
  Task<void> Converse() {
    error_code error;
    while (!farewell_) {
      Next next = conversation_.Advance(Patience::kNone);
      if (next == Next::kNeedsThread) {
        co_await RunOnPool([&] { next = conversation_.Advance(Patience::kMayWait); });
      }
      if (farewell_) break;

      const std::string_view unsent = TrySend(conversation_.output().bytes());
      if (!unsent.empty() && !broken_) {
        co_await asio::async_write(socket_, asio::buffer(unsent), Into(error));
        broken_ = error.failed();
      }
      conversation_.output().Clear();
      if (broken_ || farewell_ || next == Next::kFinished) break;
      if (next != Next::kNeedsInput) continue;

      const std::span<char> space = conversation_.input().Space();
      const size_t received =
          co_await socket_.async_read_some(asio::buffer(space.data(), space.size()), Into(error));
      if (error) break;
      conversation_.input().Received(received);
    }
  }

  // Watches the client meanwhile, so that no statement runs on for one that has gone.
  Task<void> RunOnPool(std::function<void()> work) {
    bool done = false;
    pool_.Run([&, executor = socket_.get_executor()] {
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
      conversation_.interrupter().CheckDeadline(clock_.Steady());
      if (Poll(descriptor_, POLLRDHUP, {})) {
        conversation_.interrupter().Interrupt(Interrupter::Cause::kTermination);
      }
    }
  }

  void LimitStartup() {
    startup_timer_.expires_after(kStartupTimeout);
    startup_timer_.async_wait([self = shared_from_this()](const error_code& cancelled) {
      if (cancelled || self->conversation_.started()) return;
      self->Stop(SqlError(SqlState::kProtocolViolation,
                          fmt::format("no startup packet within {} s", kStartupTimeout.count())));
    });
  }

  // Returns what the socket has no room for.
  std::string_view TrySend(std::string_view bytes) {
    if (bytes.empty() || broken_) return bytes;
    const ssize_t sent = send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) return bytes.substr(static_cast<size_t>(sent));
    broken_ = errno != EAGAIN && errno != EINTR;
    return bytes;
  }

  Socket socket_;
  int descriptor_;
  Timer startup_timer_;
  Timer watch_timer_;
  const Clock& clock_;
  ElasticPool& pool_;
  Conversation conversation_;
  std::optional<SqlError> farewell_;  // Set by Stop.
  bool broken_ = false;               // A message was cut short, so nothing more can be sent.
};

// An event loop, and the connections that it serves.
class IoThread {
 public:
  IoThread(const Services& services, ElasticPool& pool) : services_(services), pool_(pool) {
    thread_.emplace("sql-io", [this] { context_.run(); });
  }
  ~IoThread() { Stop(); }

  Executor executor() { return context_.get_executor(); }
  size_t load() const { return load_.load(std::memory_order_relaxed); }

  // Thread-safe. `socket` is on this thread's executor.
  void Adopt(Socket socket) {
    ++load_;
    auto connection = std::make_shared<Connection>(std::move(socket), services_, pool_);
    asio::post(executor(), [this, connection = std::move(connection)] {
      connections_.insert(connection);
      asio::co_spawn(executor(), connection->Serve(),
                     [this, connection](const std::exception_ptr& thrown) {
                       LogFailure(thrown);
                       connections_.erase(connection);
                       --load_;
                     });
    });
  }

  // Returns when every connection has ended. No Adopt may follow.
  void Stop() {
    if (!thread_) return;
    asio::post(executor(), [this] {
      for (const std::shared_ptr<Connection>& connection : connections_) {
        connection->Stop(SqlError(SqlState::kAdminShutdown,
                                  "terminating connection due to administrator command"));
      }
      keep_running_.reset();
    });
    thread_.reset();
  }

 private:
  const Services& services_;
  ElasticPool& pool_;
  asio::io_context context_{1};
  asio::executor_work_guard<Executor> keep_running_{context_.get_executor()};
  std::set<std::shared_ptr<Connection>> connections_;
  std::atomic<size_t> load_ = 0;
  std::optional<Thread> thread_;
};

asio::ip::address LoopbackAddress(const std::string& host) {
  if (host == "localhost") return asio::ip::address_v4::loopback();
  error_code error;
  asio::ip::address address = asio::ip::make_address(host, error);
  if (error || !address.is_loopback()) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("cannot listen on \"{}\", which is not a loopback address", host))
        .WithDetail("Clients are not asked for a password, so only this machine may connect.")
        .WithHint("Listen on 127.0.0.1, ::1 or localhost.");
  }
  return address;
}

Acceptor Listen(const Executor& executor, const std::string& host, uint16_t port) {
  const tcp::endpoint endpoint(LoopbackAddress(host), port);
  try {
    // Reusing the address lets a restart bind while the last run's connections linger.
    return {executor, endpoint, /*reuse_addr=*/true};
  } catch (const boost::system::system_error& error) {
    throw SqlError(SqlState::kIoError, fmt::format("could not listen on {}:{}: {}", host, port,
                                                   error.code().message()));
  }
}

void Refuse(Socket& socket) {
  pg::BackendWriter writer;
  writer.Report(pg::Severity::kFatal,
                SqlError(SqlState::kTooManyConnections, "sorry, too many clients already"));
  error_code ignored;
  socket.send(asio::buffer(writer.bytes()), MSG_DONTWAIT, ignored);
}

}  // namespace

struct SqlServer::Impl {
  Impl(Coordinator& coordinator, SourceConnector& connector, MemoryBudget& budget,
       const Clock& clock)
      : services{coordinator, connector, budget, clock, locks, sessions} {}

  ~Impl() {
    if (acceptor) asio::post(acceptor->get_executor(), [this] { acceptor->close(); });
    // The first thread accepts, so once it has stopped the others get no more connections.
    for (IoThread& thread : threads) thread.Stop();
  }

  Task<void> Accept(Acceptor& listening) {
    Timer pause(listening.get_executor());
    for (size_t turn = 0; listening.is_open(); ++turn) {
      IoThread& thread = threads[turn % threads.size()];
      Socket socket(thread.executor());
      error_code error;
      co_await listening.async_accept(socket, Into(error));
      if (!listening.is_open()) break;
      if (error) {
        spdlog::warn("could not accept a connection: {}", error.message());
        pause.expires_after(kAcceptRetryDelay);
        co_await pause.async_wait(Into(error));
      } else if (OpenSockets() >= kMaxSockets) {
        Refuse(socket);
      } else {
        thread.Adopt(std::move(socket));
      }
    }
  }

  size_t OpenSockets() const {
    size_t count = 0;
    for (const IoThread& thread : threads) count += thread.load();
    return count;
  }

  LockTable locks;
  SessionDirectory sessions;
  Services services;
  std::deque<IoThread> threads;
  ElasticPool pool;  // Destroyed before the event loops, to which its threads post.
  std::optional<Acceptor> acceptor;
  uint16_t port = 0;
};

SqlServer::SqlServer(const std::string& host, uint16_t port, Coordinator& coordinator,
                     SourceConnector& connector, MemoryBudget& budget, const Clock& clock,
                     size_t io_threads)
    : impl_(std::make_unique<Impl>(coordinator, connector, budget, clock)) {
  do {
    impl_->threads.emplace_back(impl_->services, impl_->pool);
  } while (impl_->threads.size() < io_threads);

  const Executor first = impl_->threads.front().executor();
  Acceptor& acceptor = impl_->acceptor.emplace(Listen(first, host, port));
  impl_->port = acceptor.local_endpoint().port();
  asio::co_spawn(first, impl_->Accept(acceptor), LogFailure);
}

SqlServer::~SqlServer() = default;

uint16_t SqlServer::port() const { return impl_->port; }

}  // namespace freshet
