// The port that speaks PostgreSQL's protocol.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace freshet {

class Clock;
class Coordinator;
class MemoryBudget;
class SourceConnector;

// Serves clients on threads of its own, from construction to destruction.
class SqlServer {
 public:
  // Throws SqlError if `host` is not a loopback address or the port is taken. Port 0 picks a free
  // one. The references outlive the server.
  SqlServer(const std::string& host, uint16_t port, Coordinator& coordinator,
            SourceConnector& connector, MemoryBudget& budget, const Clock& clock,
            size_t io_threads);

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
