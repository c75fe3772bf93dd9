// Threads that share the work of a dataflow step.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>

namespace freshet {

// Used by one thread, which counts among the workers: a pool of one starts no thread, and runs
// tasks in order.
class WorkerPool {
 public:
  explicit WorkerPool(size_t workers);
  ~WorkerPool();

  size_t workers() const;

  // Runs task(0) to task(count - 1) and returns when all have ended. If one throws, those not yet
  // started are skipped and the first exception is thrown here. A task must not call this.
  void ForEach(size_t count, const std::function<void(size_t)>& task);

  // The CPU time of the calling thread and of the pool's own, so far. For the one that calls
  // ForEach.
  std::chrono::nanoseconds CpuTime() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
