#include "server/transaction/interrupter.h"

#include <algorithm>

namespace freshet {

Interrupter::Cause Interrupter::cause() const {
  const std::lock_guard guard(mutex_);
  return cause_;
}

void Interrupter::Interrupt(Cause cause) {
  const std::lock_guard guard(mutex_);
  SetCause(std::max(cause_, cause));
  if (wake_) wake_();
}

void Interrupter::Clear() {
  const std::lock_guard guard(mutex_);
  deadline_.reset();
  if (cause_ != Cause::kTermination) SetCause(Cause::kNone);
}

void Interrupter::SetDeadline(std::optional<TimePoint> deadline) {
  const std::lock_guard guard(mutex_);
  deadline_ = deadline;
  // A statement that ended just as its time ran out must not pass the timeout on to the next.
  if (cause_ == Cause::kTimeout) SetCause(Cause::kNone);
}

void Interrupter::CheckDeadline(TimePoint now) {
  const std::lock_guard guard(mutex_);
  if (deadline_ && now >= *deadline_) SetCause(std::max(cause_, Cause::kTimeout));
}

std::optional<Interrupter::TimePoint> Interrupter::deadline() const {
  const std::lock_guard guard(mutex_);
  return deadline_;
}

void Interrupter::SetCause(Cause cause) {
  cause_ = cause;
  if (cause == Cause::kNone) {
    token_.Reset();
  } else {
    token_.Cancel();
  }
}

}  // namespace freshet
