// The sessions that are connected, so that a cancel request can find one and their number is
// bounded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>

#include "server/session/interrupter.h"
#include "wire/postgres/frontend_messages.h"

namespace freshet {

inline constexpr size_t kMaxSessions = 500;

// Thread-safe.
class SessionDirectory {
 public:
  // Throws 53300 when full. `interrupter` must last until Remove.
  pg::BackendKey Add(Interrupter& interrupter);
  void Remove(pg::BackendKey key);

  // A wrong key does nothing and gets no answer, as in PostgreSQL.
  void Cancel(pg::BackendKey key);

 private:
  struct Entry {
    int32_t secret;
    Interrupter* interrupter;
  };

  std::mutex mutex_;  // Guards the rest.
  std::map<int32_t, Entry> by_process_id_;
  int32_t last_process_id_ = 0;
};

}  // namespace freshet
