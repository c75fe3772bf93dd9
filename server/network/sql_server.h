// The port that speaks PostgreSQL's protocol.
#pragma once

#include <cstdint>
#include <memory>

#include "server/network/port_options.h"

namespace freshet {

struct Services;

// Serves clients on threads of its own, from construction to destruction.
class SqlServer {
 public:
  // Throws SqlError if it cannot listen. `services` outlives the server.
  SqlServer(const PortOptions& options, const Services& services);

  // Cancels running statements, tells each client why (57P01) and joins the threads. A commit
  // under way is awaited, so the coordinator must still be running.
  ~SqlServer();

  SqlServer(const SqlServer&) = delete;
  SqlServer& operator=(const SqlServer&) = delete;

  uint16_t port() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
