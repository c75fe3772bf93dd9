// Threads that hand each other many small objects. On two cores each object, and each reference
// count that they share, crosses between caches, which can cost more than the second core gives.
#pragma once

#include <sched.h>

#include <mutex>
#include <optional>
#include <vector>

namespace freshet {

// Thread-safe. Placement is only a hint, so a refusal by the system is ignored.
class ThreadGroup {
 public:
  ThreadGroup();
  ThreadGroup(const ThreadGroup&) = delete;
  ThreadGroup& operator=(const ThreadGroup&) = delete;
  ~ThreadGroup() { Spread(); }

  // For the calling thread, which must leave before it ends unless it outlives the group.
  void Join();
  void Leave();

  // Keeps the members on one core: of those that the process may use, one with the fewest groups.
  void Gather();
  void Spread();

 private:
  void Place(pid_t thread) const;

  cpu_set_t allowed_{};
  std::mutex mutex_;  // Guards the rest.
  std::vector<pid_t> threads_;
  std::optional<int> core_;
};

}  // namespace freshet
