// The port that speaks HTTP. It answers GET /healthz.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace freshet {

// Serves clients on a thread of its own, from construction to destruction.
class HttpServer {
 public:
  // Throws SqlError if `host` is not a loopback address or the port is taken. Port 0 picks a free
  // one.
  HttpServer(const std::string& host, uint16_t port);
  ~HttpServer();

  uint16_t port() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
