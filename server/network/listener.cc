#include "server/network/listener.h"

#include <fmt/core.h>
#include <netinet/tcp.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <chrono>
#include <deque>
#include <optional>
#include <set>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/network/thread.h"
#include "server/transaction/session_directory.h"

namespace freshet {
namespace {

using asio::ip::tcp;
using boost::system::error_code;

constexpr std::chrono::milliseconds kAcceptRetryDelay{100};
constexpr std::chrono::milliseconds kFullRoomDelay{5};

void LogFailure(const std::exception_ptr& thrown) {
  if (thrown) spdlog::error("could not serve a client: {}", ToSqlError(thrown).message());
}

// An event loop, and the connections that it serves.
class IoThread {
 public:
  explicit IoThread(const char* name) {
    thread_.emplace(name, [this] { context_.run(); });
  }
  ~IoThread() { Stop(); }

  Executor executor() { return context_.get_executor(); }

  // Thread-safe. The connection's socket is on this thread's executor.
  void Adopt(std::shared_ptr<AcceptedConnection> connection) {
    asio::post(executor(), [this, connection = std::move(connection)] {
      connections_.insert(connection);
      asio::co_spawn(executor(), connection->Serve(),
                     [this, connection](const std::exception_ptr& thrown) {
                       LogFailure(thrown);
                       connections_.erase(connection);
                     });
    });
  }

  // Returns when every connection has ended. No Adopt may follow.
  void Stop() {
    if (!thread_) return;
    asio::post(executor(), [this] {
      for (const std::shared_ptr<AcceptedConnection>& connection : connections_)
        connection->Stop(AdminShutdown());
      keep_running_.reset();
    });
    thread_.reset();
  }

 private:
  asio::io_context context_{1};
  asio::executor_work_guard<Executor> keep_running_{context_.get_executor()};
  std::set<std::shared_ptr<AcceptedConnection>> connections_;
  std::optional<Thread> thread_;
};

Acceptor Listen(const Executor& executor, const PortOptions& options, std::string_view purpose) {
  try {
    // Reusing the address lets a restart bind while the last run's connections linger.
    return {executor, tcp::endpoint(asio::ip::make_address(options.host), options.port),
            /*reuse_addr=*/true};
  } catch (const boost::system::system_error& error) {
    throw SqlError(SqlState::kIoError,
                   fmt::format("could not listen{} on {}:{}: {}", purpose, options.host,
                               options.port, error.code().message()));
  }
}

// A socket that listens on [::] sees IPv4 clients as ::ffff:a.b.c.d.
asio::ip::address PlainAddress(const tcp::endpoint& endpoint) {
  asio::ip::address address = endpoint.address();
  if (address.is_v4()) return address;
  const asio::ip::address_v6 v6(address.to_v6().to_bytes());  // Without a scope, as inet is.
  if (!v6.is_v4_mapped()) return v6;
  return asio::ip::make_address_v4(asio::ip::v4_mapped, v6);
}

ClientInfo DescribeClient(const tcp::endpoint& client, const tcp::endpoint& server) {
  return {.client = {PlainAddress(client).to_string(), client.port()},
          .server = {PlainAddress(server).to_string(), server.port()},
          .is_loopback = PlainAddress(client).is_loopback()};
}

// A machine that vanishes sends no FIN. The system's defaults would notice after two hours, and its
// locks would be held until then; these do after two minutes.
void KeepAlive(int socket) {
  const auto set = [&](int level, int option, int value) {
    setsockopt(socket, level, option, &value, sizeof(value));
  };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set(IPPROTO_TCP, TCP_KEEPCNT, 6);
}

}  // namespace

void PrepareSocket(Socket& socket) {
  socket.non_blocking(true);
  socket.set_option(tcp::no_delay(true));
  KeepAlive(socket.native_handle());
}

struct Listener::Impl {
  explicit Impl(size_t waiting_connections) : waiting_room(waiting_connections) {}

  Task<void> Accept(Acceptor& listening) {
    Timer pause(listening.get_executor());
    for (size_t turn = 0; listening.is_open(); ++turn) {
      IoThread& thread = threads[turn % threads.size()];
      Socket socket(thread.executor());
      error_code error;
      tcp::endpoint peer;
      co_await listening.async_accept(socket, peer, Into(error));
      if (!listening.is_open()) break;
      if (error) {
        spdlog::warn("could not accept a connection: {}", error.message());
        pause.expires_after(kAcceptRetryDelay);
        co_await pause.async_wait(Into(error));
        continue;
      }
      ClientInfo client = DescribeClient(peer, socket.local_endpoint(error));
      while (!waiting_room.MakeRoom(client.client.address, std::chrono::steady_clock::now())) {
        pause.expires_after(kFullRoomDelay);
        co_await pause.async_wait(Into(error));
      }
      if (!listening.is_open()) break;
      std::shared_ptr<AcceptedConnection> connection =
          connect(std::move(socket), std::move(client));
      connection->EnterWaitingRoom();
      thread.Adopt(std::move(connection));
    }
  }

  WaitingRoom waiting_room;
  std::deque<IoThread> threads;
  ElasticPool pool;  // Destroyed before the event loops, to which its threads post.
  Connect connect;
  std::optional<Acceptor> acceptor;
  uint16_t port = 0;
};

Listener::Listener(const PortOptions& options, const char* thread_name, std::string_view purpose)
    : impl_(std::make_unique<Impl>(options.waiting_connections)) {
  do {
    impl_->threads.emplace_back(thread_name);
  } while (impl_->threads.size() < options.io_threads);
  const Acceptor& acceptor =
      impl_->acceptor.emplace(Listen(impl_->threads.front().executor(), options, purpose));
  impl_->port = acceptor.local_endpoint().port();
}

Listener::~Listener() = default;

void Listener::Start(Connect connect) {
  impl_->connect = std::move(connect);
  asio::co_spawn(impl_->acceptor->get_executor(), impl_->Accept(*impl_->acceptor), LogFailure);
}

void Listener::Stop() {
  Acceptor& acceptor = *impl_->acceptor;
  asio::post(acceptor.get_executor(), [&acceptor] { acceptor.close(); });
  // The first thread accepts, so once it has stopped the others get no more connections.
  for (IoThread& thread : impl_->threads) thread.Stop();
}

uint16_t Listener::port() const { return impl_->port; }
ElasticPool& Listener::pool() { return impl_->pool; }
WaitingRoom& Listener::waiting_room() { return impl_->waiting_room; }

}  // namespace freshet
