// Destroys, on a thread of its own, things whose destructors wait for the network.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>

namespace freshet {

// Thread-safe. Its own destructor waits for all that it was given.
class Reaper {
 public:
  Reaper();

  // Gives up a reference. If it is the last, the object dies on the reaper's thread.
  void Release(std::shared_ptr<void> object);

 private:
  void Run(const std::stop_token& stop);

  std::mutex mutex_;  // Guards objects_.
  std::condition_variable_any arrived_;
  std::deque<std::shared_ptr<void>> objects_;
  std::jthread thread_;
};

}  // namespace freshet
