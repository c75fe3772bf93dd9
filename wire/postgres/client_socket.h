// A client's TCP connection, with or without TLS. Every wait has a deadline and can be cancelled.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "sql/types/cancel_token.h"

namespace freshet::pg {

using Deadline = std::chrono::steady_clock::time_point;

struct TlsChecks {
  bool chain = false;
  bool host = false;
  std::string roots;  // PEM text, or the path of a file of it. Empty for the system's.
};

// Used by one thread. Failures are 08006, with only the cause as their message.
class ClientSocket {
 public:
  // Tries each of the host's addresses. `cancel` outlives this.
  ClientSocket(std::string host, uint16_t port, Deadline deadline, const CancelToken& cancel);
  ~ClientSocket();

  void StartTls(const TlsChecks& checks, Deadline deadline);

  // RFC 5929's tls-server-end-point. Empty without TLS, or if the certificate has none.
  std::string EndPoint() const;

  void Send(std::string_view bytes, Deadline deadline);

  // Returns 0 if nothing has come by the deadline.
  size_t Receive(std::span<char> space, Deadline deadline);

  // Sends `bytes` to the same address over a new connection, if that can be done at once.
  void SendAside(std::string_view bytes) const noexcept;

 private:
  struct Impl;  // Keeps OpenSSL's headers in client_socket.cc.
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet::pg
