// Everything that can cut a session's statement short: a cancel request, statement_timeout, and
// the end of the connection. All of it reaches the statement through one CancelToken.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <utility>

#include "sql/types/cancel_token.h"

namespace freshet {

// How often a waiting statement looks at its token.
inline constexpr std::chrono::milliseconds kCancelCheckInterval{50};

// Thread-safe.
class Interrupter {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  // A later one overrides an earlier one. The last is final.
  enum class Cause : uint8_t { kNone, kTimeout, kRequest, kTermination };

  const CancelToken& token() const { return token_; }
  Cause cause() const;

  void Interrupt(Cause cause);

  // `wake` is called by each Interrupt, and must not wait. Set it before sharing this.
  void OnInterrupt(std::function<void()> wake) { wake_ = std::move(wake); }

  // Forgets an interruption that has been served, or that came when nothing was running.
  void Clear();

  // The deadline takes effect when someone calls CheckDeadline after it.
  void SetDeadline(std::optional<TimePoint> deadline);
  void CheckDeadline(TimePoint now);
  std::optional<TimePoint> deadline() const;

 private:
  void SetCause(Cause cause);

  std::function<void()> wake_;
  mutable std::mutex mutex_;  // Guards the rest, and changes of the token.
  CancelToken token_;
  Cause cause_ = Cause::kNone;
  std::optional<TimePoint> deadline_;
};

}  // namespace freshet
