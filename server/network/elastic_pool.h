// Threads for statements that may wait: on a lock, a commit, a broker, the disk or a slow client.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <vector>

#include "server/network/thread.h"

namespace freshet {

// A task never queues, since those ahead of it might be waiting for the very lock that it would
// release. If no thread is idle, one is made, and one that stays idle ends. Each connection has at
// most one task, which bounds their number. Thread-safe.
class ElasticPool {
 public:
  ElasticPool() = default;
  ~ElasticPool();  // Waits for the tasks that are running.

  // `task` must not throw. Throws SqlError if it needs a thread and cannot have one.
  void Run(std::function<void()> task);

 private:
  struct Worker {
    std::function<void()> task;
    std::condition_variable woken;
    std::optional<Thread> thread;  // Last, so that it is joined before the rest is destroyed.
  };
  using Workers = std::list<Worker>;

  void Work(Workers::iterator self);

  std::mutex mutex_;  // Guards the rest, and each worker's task.
  Workers workers_;
  Workers retired_;            // The last to end, whom the next to end joins.
  std::vector<Worker*> idle_;  // The last is used first, which lets the others time out.
  bool stopping_ = false;
};

}  // namespace freshet
