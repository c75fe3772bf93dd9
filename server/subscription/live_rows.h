// The rows that one statement takes from a subscription: all of them, or those of one FETCH.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "server/subscription/subscription.h"
#include "storage/runtime/clock.h"

namespace freshet {

class LiveRows {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  // All, for as long as the subscription lasts. `clock` outlives this.
  LiveRows(std::shared_ptr<Subscription> subscription, const Clock& clock);

  // Up to `count` of the rows to come. Short of that count it ends between two versions, with all
  // that was committed before this call, once `timeout` has passed or, without one, it has a row.
  std::shared_ptr<LiveRows> Fetch(size_t count,
                                  std::optional<std::chrono::microseconds> timeout) const;

  // As in Subscription. After kCaughtUp, call again when woken or at the deadline.
  Subscription::State Advance(bool may_wait);
  Cursor::Rows Take(size_t limit);
  Subscription& subscription() const { return *subscription_; }
  TimePoint deadline() const { return deadline_; }

 private:
  std::shared_ptr<Subscription> subscription_;
  const Clock& clock_;
  size_t left_ = SIZE_MAX;
  TimePoint deadline_ = TimePoint::max();
  bool ends_after_a_row_ = false;
  int64_t committed_ = kEndOfTime;
};

}  // namespace freshet
