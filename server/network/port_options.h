// Where a port listens, and whom it lets in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "server/session/tls_requirement.h"
#include "wire/postgres/scram.h"

namespace freshet {

class TlsIdentity;

struct PortOptions {
  std::string host;   // A numeric address.
  uint16_t port = 0;  // 0 picks a free one.
  size_t io_threads = 1;
  size_t waiting_connections = 0;    // The most that have yet to log in.
  const TlsIdentity* tls = nullptr;  // If there is one. It outlives the server.
  TlsRequirement requires_tls = TlsRequirement::kNone;
  pg::ScramKey decoy_secret{};  // As in LoginPolicy.
};

}  // namespace freshet
