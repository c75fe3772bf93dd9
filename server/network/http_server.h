// The port that speaks HTTP/1.1 and HTTP/2, with or without TLS.
#pragma once

#include <cstdint>
#include <memory>

#include "server/api/route.h"
#include "server/network/port_options.h"

namespace freshet {

struct Services;

// Serves clients on threads of its own, from construction to destruction.
class HttpServer {
 public:
  // Throws SqlError if it cannot listen. `services` outlives the server.
  HttpServer(const PortOptions& options, HttpRoutes routes, const Services& services);
  ~HttpServer();  // As SqlServer's.

  uint16_t port() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
