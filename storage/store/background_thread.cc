#include "storage/store/background_thread.h"

#include <pthread.h>

#include <utility>

namespace freshet::storage {

void BackgroundThread::Start(Task task) {
  thread_ = std::jthread(
      [this, task = std::move(task)](const std::stop_token& stop) { Serve(task, stop); });
}

void BackgroundThread::Wake() {
  const std::lock_guard lock(mutex_);
  woken_ = true;
  changed_.notify_one();
}

void BackgroundThread::Stop() { thread_ = {}; }

void BackgroundThread::Serve(const Task& task, const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "store");
  const auto woken = [this] { return woken_; };
  while (!stop.stop_requested()) {
    const auto delay = task();
    std::unique_lock lock(mutex_);
    if (delay) {
      changed_.wait_for(lock, stop, *delay, woken);
    } else {
      changed_.wait(lock, stop, woken);
    }
    woken_ = false;
  }
}

}  // namespace freshet::storage
