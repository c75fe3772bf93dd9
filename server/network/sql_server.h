// The port that speaks PostgreSQL's protocol.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "server/session/tls_requirement.h"
#include "wire/postgres/scram.h"

namespace freshet {

class TlsIdentity;
struct Services;

struct SqlServerOptions {
  std::string host;   // A numeric address.
  uint16_t port = 0;  // 0 picks a free one.
  size_t io_threads = 1;
  size_t waiting_connections = 0;    // The most that have yet to log in.
  const TlsIdentity* tls = nullptr;  // If there is one. It outlives the server.
  TlsRequirement requires_tls = TlsRequirement::kNone;
  pg::ScramKey decoy_secret{};  // As in LoginPolicy.
};

// Serves clients on threads of its own, from construction to destruction.
class SqlServer {
 public:
  // Throws SqlError if it cannot listen. `services` outlives the server.
  SqlServer(const SqlServerOptions& options, const Services& services);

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
