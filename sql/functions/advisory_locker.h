// What pg_advisory_lock and its like ask of their session.
#pragma once

#include <cstdint>

namespace freshet {

class AdvisoryLocker {
 public:
  // Who holds the lock, and so when it ends at the latest.
  enum class Level : uint8_t { kSession, kTransaction };

  struct Request {
    int64_t key = 0;
    bool is_pair = false;  // Made of two integers, which is never the same key as one bigint.
    bool shared = false;
    Level level = Level::kSession;
  };

  virtual ~AdvisoryLocker() = default;

  virtual void Lock(const Request& request) = 0;
  virtual bool TryLock(const Request& request) = 0;

  // These concern the session's level. Unlock undoes one Lock, or warns and gives false.
  virtual bool Unlock(const Request& request) = 0;
  virtual void UnlockAll() = 0;
};

}  // namespace freshet
