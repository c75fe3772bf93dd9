#include "server/network/descriptors.h"

#include <sys/resource.h>

#include <algorithm>

#include "server/transaction/session_directory.h"

namespace freshet {
namespace {

constexpr size_t kOtherDescriptors = 2048;
constexpr size_t kMaxWaiting = 1000;

}  // namespace

size_t RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{.rlim_cur = limit.rlim_max, .rlim_max = limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

SocketLimits SocketLimitsWithin(size_t descriptors) {
  const size_t sockets = descriptors - std::min(descriptors / 2, kOtherDescriptors);
  const size_t waiting = std::clamp<size_t>(sockets / 8, 1, kMaxWaiting);
  return {.sessions = std::min(sockets - waiting, kMaxSessions), .waiting = waiting};
}

}  // namespace freshet
