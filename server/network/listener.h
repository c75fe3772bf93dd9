// A port, and the threads that its connections run on.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "server/network/asio_types.h"
#include "server/network/elastic_pool.h"
#include "server/network/port_options.h"
#include "server/network/waiting_room.h"
#include "server/transaction/session_activity.h"
#include "sql/types/sql_error.h"

namespace freshet {

class AcceptedConnection {
 public:
  virtual ~AcceptedConnection() = default;

  // Due once, before Serve, on the thread that accepts. The others are called on its own.
  virtual void EnterWaitingRoom() = 0;

  virtual Task<void> Serve() = 0;

  // Has Serve end, and tells the client `reason` if it will listen.
  virtual void Stop(SqlError reason) = 0;
};

// Makes it send at once, never wait, and notice a peer that has vanished.
void PrepareSocket(Socket& socket);

class Listener {
 public:
  using Connect = std::function<std::shared_ptr<AcceptedConnection>(Socket, ClientInfo)>;

  // Throws SqlError if it cannot listen. `purpose` is for that error: " for HTTP".
  Listener(const PortOptions& options, const char* thread_name, std::string_view purpose);
  ~Listener();

  // Each is due once. Stop returns when every connection has ended.
  void Start(Connect connect);
  void Stop();

  uint16_t port() const;
  ElasticPool& pool();
  WaitingRoom& waiting_room();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
