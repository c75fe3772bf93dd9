// The whole database, put together.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "server/cli/all_connectors.h"
#include "server/cli/server_options.h"
#include "server/coordinator/coordinator.h"
#include "server/delivery/deliveries.h"
#include "server/network/descriptors.h"
#include "server/network/http_server.h"
#include "server/network/sql_server.h"
#include "server/network/tls.h"
#include "server/subscription/channels.h"
#include "server/transaction/lock_table.h"
#include "server/transaction/services.h"
#include "server/transaction/session_directory.h"

namespace freshet {

// Runs from construction to destruction. Each part uses only those declared before it, and so they
// stop in the right order.
class Server {
 public:
  // Throws if the TLS files or the directory cannot be opened, the key does not fit the stored
  // secrets, or a port is taken.
  explicit Server(const ServerOptions& options);

  // With the port that was picked for 0.
  const ListenAddress& sql_address() const { return sql_address_; }

  const Services& services() const { return services_; }

  // Logs the outcome. After a failure the old certificate stays in use.
  void ReloadTls();

 private:
  void SetFirstPassword(const std::string& password);

  SocketLimits socket_limits_;
  std::unique_ptr<TlsIdentity> tls_;  // Null if there is none.
  SystemClock clock_;
  MemoryBudget budget_;
  storage::Store store_;
  WorkerPool workers_;
  AllConnectors connector_;
  Coordinator coordinator_;
  LockTable locks_;
  SessionDirectory sessions_;
  Services services_;  // Of those that follow too.
  Deliveries deliveries_;
  Channels channels_{services_};
  std::optional<SqlServer> sql_;
  std::optional<HttpServer> http_;
  ListenAddress sql_address_;
};

}  // namespace freshet
