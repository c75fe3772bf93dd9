#include "server/subscription/live_rows.h"

#include <algorithm>
#include <utility>

namespace freshet {

LiveRows::LiveRows(std::shared_ptr<Subscription> subscription, const Clock& clock)
    : subscription_(std::move(subscription)), clock_(clock) {}

std::shared_ptr<LiveRows> LiveRows::Fetch(size_t count,
                                          std::optional<std::chrono::microseconds> timeout) const {
  auto fetch = std::make_shared<LiveRows>(subscription_, clock_);
  fetch->left_ = count;
  if (timeout) fetch->deadline_ = clock_.Steady() + *timeout;
  fetch->ends_after_a_row_ = !timeout;
  fetch->committed_ = subscription_->Refresh();
  return fetch;
}

Subscription::State LiveRows::Advance(bool may_wait) {
  using State = Subscription::State;
  if (left_ == 0) return State::kEnded;
  const bool is_due = deadline_ != TimePoint::max() && clock_.Steady() >= deadline_;
  const State state = subscription_->Advance(may_wait, is_due ? committed_ : kEndOfTime);
  if (state != State::kCaughtUp || !is_due) return state;
  left_ = 0;
  return State::kEnded;
}

Cursor::Rows LiveRows::Take(size_t limit) {
  const Cursor::Rows rows = subscription_->Take(std::min(limit, left_));
  left_ -= rows.size();
  if (ends_after_a_row_) deadline_ = TimePoint::min();
  return rows;
}

}  // namespace freshet
