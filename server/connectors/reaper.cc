#include "server/connectors/reaper.h"

#include <utility>

namespace freshet {

Reaper::Reaper() : thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Reaper::Release(std::shared_ptr<void> object) {
  const std::lock_guard lock(mutex_);
  objects_.push_back(std::move(object));
  arrived_.notify_one();
}

void Reaper::Run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (arrived_.wait(lock, stop, [&] { return !objects_.empty(); })) {
    std::shared_ptr<void> object = std::move(objects_.front());
    objects_.pop_front();
    lock.unlock();
    object.reset();
    lock.lock();
  }
}

}  // namespace freshet
