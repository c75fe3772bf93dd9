#include "server/network/thread.h"

#include <system_error>
#include <utility>

#include "sql/types/sql_error.h"

namespace freshet {

Thread::Thread(const char* name, std::function<void()> body) : name_(name), body_(std::move(body)) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kSessionStackBytes);
  const int error = pthread_create(&handle_, &attributes, Run, this);
  pthread_attr_destroy(&attributes);
  if (error != 0) {
    throw SqlError(SqlState::kOutOfMemory,
                   "could not start a thread: " + std::system_category().message(error));
  }
}

Thread::~Thread() { pthread_join(handle_, nullptr); }

void* Thread::Run(void* self) {
  const Thread& thread = *static_cast<Thread*>(self);
  pthread_setname_np(pthread_self(), thread.name_);
  thread.body_();
  return nullptr;
}

}  // namespace freshet
