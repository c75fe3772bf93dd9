// Shares out the file descriptors that the process may have.
#pragma once

#include <cstddef>

namespace freshet {

struct SocketLimits {
  size_t sessions = 0;
  size_t waiting = 0;  // Connections that have not logged in.
};

// Raises the process's limit as far as it may, and returns it.
size_t RaiseDescriptorLimit();

// Leaves enough of `descriptors` to the store and the connectors, however many clients come.
SocketLimits SocketLimitsWithin(size_t descriptors);

}  // namespace freshet
