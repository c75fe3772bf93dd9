#include "server/network/elastic_pool.h"

#include <chrono>
#include <utility>

namespace freshet {
namespace {

constexpr std::chrono::seconds kIdleLifetime{10};

}  // namespace

ElasticPool::~ElasticPool() {
  {
    const std::lock_guard guard(mutex_);
    stopping_ = true;
    for (Worker* worker : idle_) worker->woken.notify_one();
  }
  // No worker touches these lists once it has seen `stopping_`.
  workers_.clear();
  retired_.clear();
}

void ElasticPool::Run(std::function<void()> task) {
  std::unique_lock guard(mutex_);
  if (!idle_.empty()) {
    Worker& worker = *idle_.back();
    idle_.pop_back();
    worker.task = std::move(task);
    // Waking it under the mutex would only put it to sleep again. It cannot retire meanwhile,
    // short of finishing the task and idling for its whole lifetime.
    guard.unlock();
    worker.woken.notify_one();
    return;
  }
  const auto worker = workers_.emplace(workers_.end());
  worker->task = std::move(task);
  try {
    worker->thread.emplace("sql-worker", [this, worker] { Work(worker); });
  } catch (...) {
    workers_.erase(worker);
    throw;
  }
}

void ElasticPool::Work(Workers::iterator self) {
  Workers predecessor;  // Joined on return, after the mutex is released.
  std::unique_lock guard(mutex_);
  while (self->task) {
    {
      const std::function<void()> task = std::exchange(self->task, nullptr);
      guard.unlock();
      task();
    }
    guard.lock();
    idle_.push_back(&*self);
    self->woken.wait_for(guard, kIdleLifetime, [&] { return self->task || stopping_; });
  }
  std::erase(idle_, &*self);
  if (stopping_) return;
  predecessor.swap(retired_);
  retired_.splice(retired_.end(), workers_, self);
}

}  // namespace freshet
