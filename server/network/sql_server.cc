#include "server/network/sql_server.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <chrono>
#include <deque>
#include <optional>
#include <set>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/network/connection.h"
#include "server/network/thread.h"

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
  IoThread() {
    thread_.emplace("sql-io", [this] { context_.run(); });
  }
  ~IoThread() { Stop(); }

  Executor executor() { return context_.get_executor(); }

  // Thread-safe. The connection's socket is on this thread's executor.
  void Adopt(std::shared_ptr<Connection> connection) {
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
      for (const std::shared_ptr<Connection>& connection : connections_)
        connection->Stop(AdminShutdown());
      keep_running_.reset();
    });
    thread_.reset();
  }

 private:
  asio::io_context context_{1};
  asio::executor_work_guard<Executor> keep_running_{context_.get_executor()};
  std::set<std::shared_ptr<Connection>> connections_;
  std::optional<Thread> thread_;
};

Acceptor Listen(const Executor& executor, const std::string& host, uint16_t port) {
  try {
    // Reusing the address lets a restart bind while the last run's connections linger.
    return {executor, tcp::endpoint(asio::ip::make_address(host), port), /*reuse_addr=*/true};
  } catch (const boost::system::system_error& error) {
    throw SqlError(SqlState::kIoError, fmt::format("could not listen on {}:{}: {}", host, port,
                                                   error.code().message()));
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

}  // namespace

struct SqlServer::Impl {
  Impl(const SqlServerOptions& options, const Services& services)
      : waiting_room(options.waiting_connections),
        context{services, pool, waiting_room, options.tls,
                LoginPolicy{options.tls != nullptr, options.requires_tls, options.decoy_secret}} {}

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
      auto connection = std::make_shared<Connection>(std::move(socket), std::move(client), context);
      connection->EnterWaitingRoom();
      thread.Adopt(std::move(connection));
    }
  }

  WaitingRoom waiting_room;
  std::deque<IoThread> threads;
  ElasticPool pool;  // Destroyed before the event loops, to which its threads post.
  ConnectionContext context;
  std::optional<Acceptor> acceptor;
  uint16_t port = 0;
};

SqlServer::SqlServer(const SqlServerOptions& options, const Services& services)
    : impl_(std::make_unique<Impl>(options, services)) {
  do {
    impl_->threads.emplace_back();
  } while (impl_->threads.size() < options.io_threads);

  const Executor first = impl_->threads.front().executor();
  Acceptor& acceptor = impl_->acceptor.emplace(Listen(first, options.host, options.port));
  impl_->port = acceptor.local_endpoint().port();
  asio::co_spawn(first, impl_->Accept(acceptor), LogFailure);
}

SqlServer::~SqlServer() = default;

uint16_t SqlServer::port() const { return impl_->port; }

}  // namespace freshet
