#include "server/cli/stop_signals.h"

#include <algorithm>

namespace freshet {

StopSignals::StopSignals() {
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGTERM);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

int StopSignals::Wait() const {
  int received = 0;
  sigwait(&signals_, &received);
  return received;
}

int StopSignals::Wait(std::chrono::milliseconds timeout) const {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(timeout);
  const timespec wait{.tv_sec = seconds.count(),
                      .tv_nsec = std::chrono::nanoseconds(timeout - seconds).count()};
  return std::max(sigtimedwait(&signals_, nullptr, &wait), 0);
}

void StopSignals::LetThrough(bool is_open) const {
  pthread_sigmask(is_open ? SIG_UNBLOCK : SIG_BLOCK, &signals_, nullptr);
}

}  // namespace freshet
