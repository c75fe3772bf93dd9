// A thread with a stack of known size, which std::thread cannot ask for.
#pragma once

#include <pthread.h>

#include <cstddef>
#include <functional>

namespace freshet {

// Statements are parsed, planned and evaluated by recursion, whose limits assume this much.
inline constexpr size_t kSessionStackBytes = size_t{8} << 20;

class Thread {
 public:
  // Throws SqlError if the system has no thread to give. `name` has at most 15 characters.
  Thread(const char* name, std::function<void()> body);
  ~Thread();  // Joins.
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;

 private:
  static void* Run(void* self);

  const char* name_;
  std::function<void()> body_;
  pthread_t handle_{};
};

}  // namespace freshet
