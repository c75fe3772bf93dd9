#include "server/network/http_server.h"

#include <utility>

#include "server/network/http_connection.h"
#include "server/network/listener.h"

namespace freshet {

struct HttpServer::Impl {
  Impl(const PortOptions& options, HttpRoutes own_routes, const Services& services)
      : routes(std::move(own_routes)),
        login(services, {options.tls != nullptr, options.requires_tls, options.decoy_secret}),
        listener(options, "http-io", " for HTTP"),
        context{services, routes, login, listener.pool(), listener.waiting_room(), options.tls} {
    listener.Start([this](Socket socket, ClientInfo client) {
      return std::make_shared<HttpConnection>(std::move(socket), std::move(client), context);
    });
  }
  ~Impl() { listener.Stop(); }

  HttpRoutes routes;
  BasicLogin login;
  Listener listener;
  HttpContext context;
};

HttpServer::HttpServer(const PortOptions& options, HttpRoutes routes, const Services& services)
    : impl_(std::make_unique<Impl>(options, std::move(routes), services)) {}

HttpServer::~HttpServer() = default;

uint16_t HttpServer::port() const { return impl_->listener.port(); }

}  // namespace freshet
