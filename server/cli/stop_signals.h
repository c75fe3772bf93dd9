// SIGTERM, SIGINT and SIGHUP, as something that the main thread waits for.
#pragma once

#include <chrono>
#include <csignal>

namespace freshet {

class StopSignals {
 public:
  // Must come before any other thread is started, so that all inherit its signal mask. It also
  // makes a closed socket or an overlong file an error rather than the end of the process.
  StopSignals();

  int Wait() const;                                       // Returns the signal.
  bool WaitFor(std::chrono::milliseconds timeout) const;  // False if none came.

 private:
  sigset_t signals_{};
};

}  // namespace freshet
