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

  int Wait() const;                                   // Returns the signal.
  int Wait(std::chrono::milliseconds timeout) const;  // Or 0 if none came.
  bool WaitFor(std::chrono::milliseconds timeout) const { return Wait(timeout) != 0; }

  // While they are let through, they are delivered to this thread in the usual way.
  void LetThrough(bool is_open) const;

 private:
  sigset_t signals_{};
};

}  // namespace freshet
