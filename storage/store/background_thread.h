// A thread that sleeps until it is woken or its task's next deadline comes.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace freshet::storage {

class BackgroundThread {
 public:
  // Returns how soon it wants to run again unasked, if at all. It must not throw.
  using Task = std::function<std::optional<std::chrono::steady_clock::duration>()>;

  // Runs `task` at once, and again after each Wake.
  void Start(Task task);

  // Never waits for the task. Harmless while there is no thread.
  void Wake();

  void Stop();

 private:
  void Serve(const Task& task, const std::stop_token& stop);

  std::mutex mutex_;  // Guards `woken_`.
  std::condition_variable_any changed_;
  bool woken_ = false;
  std::jthread thread_;
};

}  // namespace freshet::storage
