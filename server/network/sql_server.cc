#include "server/network/sql_server.h"

#include <utility>

#include "server/network/connection.h"
#include "server/network/listener.h"

namespace freshet {

struct SqlServer::Impl {
  Impl(const PortOptions& options, const Services& services)
      : listener(options, "sql-io", ""),
        context{services, listener.pool(), listener.waiting_room(), options.tls,
                LoginPolicy{options.tls != nullptr, options.requires_tls, options.decoy_secret}} {
    listener.Start([this](Socket socket, ClientInfo client) {
      return std::make_shared<Connection>(std::move(socket), std::move(client), context);
    });
  }
  ~Impl() { listener.Stop(); }

  Listener listener;
  ConnectionContext context;
};

SqlServer::SqlServer(const PortOptions& options, const Services& services)
    : impl_(std::make_unique<Impl>(options, services)) {}

SqlServer::~SqlServer() = default;

uint16_t SqlServer::port() const { return impl_->listener.port(); }

}  // namespace freshet
