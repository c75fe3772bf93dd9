#include "storage/runtime/worker_pool.h"

#include <pthread.h>

#include <condition_variable>
#include <ctime>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace freshet {
namespace {

std::chrono::nanoseconds ThreadCpuTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

struct WorkerPool::Impl {
  // Takes tasks until none is left to start.
  void Drain(std::unique_lock<std::mutex>& lock) {
    while (next < count) {
      const size_t index = next++;
      ++running;
      lock.unlock();
      std::exception_ptr thrown;
      try {
        (*task)(index);
      } catch (...) {
        thrown = std::current_exception();
      }
      lock.lock();
      --running;
      if (thrown && !failure) {
        failure = thrown;
        next = count;
      }
    }
  }

  void Serve(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "worker");
    std::unique_lock lock(mutex);
    std::chrono::nanoseconds counted{};
    while (started.wait(lock, stop, [&] { return next < count; })) {
      Drain(lock);
      const std::chrono::nanoseconds now = ThreadCpuTime();
      cpu_time += now - std::exchange(counted, now);
      if (running == 0) finished.notify_one();
    }
  }

  std::mutex mutex;  // Guards all but `threads`.
  std::condition_variable_any started;
  std::condition_variable finished;
  const std::function<void(size_t)>* task = nullptr;
  size_t count = 0;
  size_t next = 0;
  size_t running = 0;
  std::exception_ptr failure;
  std::chrono::nanoseconds cpu_time{};  // Of `threads`.
  std::vector<std::jthread> threads;
};

WorkerPool::WorkerPool(size_t workers) : impl_(std::make_unique<Impl>()) {
  for (size_t i = 1; i < workers; ++i) {
    impl_->threads.emplace_back([this](const std::stop_token& stop) { impl_->Serve(stop); });
  }
}

WorkerPool::~WorkerPool() { impl_->threads.clear(); }

size_t WorkerPool::workers() const { return impl_->threads.size() + 1; }

std::chrono::nanoseconds WorkerPool::CpuTime() const {
  const std::lock_guard lock(impl_->mutex);
  return impl_->cpu_time + ThreadCpuTime();
}

void WorkerPool::ForEach(size_t count, const std::function<void(size_t)>& task) {
  std::unique_lock lock(impl_->mutex);
  impl_->task = &task;
  impl_->count = count;
  impl_->next = 0;
  if (count > 1) impl_->started.notify_all();
  impl_->Drain(lock);
  impl_->finished.wait(lock, [&] { return impl_->running == 0; });
  if (impl_->failure) std::rethrow_exception(std::exchange(impl_->failure, nullptr));
}

}  // namespace freshet
