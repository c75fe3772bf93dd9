#include "server/subscription/topic_subscription.h"

#include <algorithm>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/subscription/channels.h"
#include "server/subscription/standing.h"

namespace freshet {
namespace {

// In milliseconds, while nothing changes. Ticks come about every second, and each must pass this.
constexpr int64_t kLeastProgress = 500;

}  // namespace

TopicSubscription::TopicSubscription(CompiledPtr statement, Topic topic,
                                     std::shared_ptr<void> upkeep, const Services& services,
                                     const CancelToken& cancel, std::function<void()> wake)
    : statement_(std::move(statement)),
      services_(services),
      cancel_(cancel),
      upkeep_(std::move(upkeep)),
      seat_(services.channels.For(std::move(topic)), std::move(wake)) {}

void TopicSubscription::Begin(Start start, const Snapshot& snapshot) {
  up_to_ = start.up_to;
  own_versions_ = std::move(start.first);
  position_ = own_versions_.empty() ? start.as_of : own_versions_.back().timestamp;
  seat_.channel().Open(snapshot);
  seat_.Poll(position_, kEndOfTime);
  if (!topic().format.progress) return;
  progress_.emplace(SubscriptionOf(statement_->bound)->types);
  ShowProgress(start.as_of);
  if (own_versions_.empty()) owed_progress_ = position_ + 1;
}

int64_t TopicSubscription::Refresh() {
  const int64_t newest = TimestampOf(services_.coordinator.Current()->epoch);
  if (seat_.channel().reached() < newest) seat_.channel().Advance();
  return newest;
}

Subscription::State TopicSubscription::Advance(bool may_wait, int64_t enough) {
  ThrowIfSpoiled();
  while (next_row_ == rows_->size()) {
    cancel_.ThrowIfCancelled();
    if (NextOfUpdate()) continue;
    if (owed_progress_) {
      ShowProgress(*std::exchange(owed_progress_, std::nullopt));
    } else if (!own_versions_.empty()) {
      if (!may_wait) return State::kNeedsThread;
      NextOfOwnVersion();
    } else if (position_ + 1 >= up_to_) {
      return State::kEnded;
    } else if (position_ >= enough) {
      return State::kCaughtUp;
    } else if (const std::optional<State> state = NextVersion(may_wait)) {
      return *state;
    }
  }
  return State::kHasRows;
}

Cursor::Rows TopicSubscription::Take(size_t limit) {
  const size_t begin = next_row_;
  next_row_ += std::min(limit, rows_->size() - begin);
  return {rows_, begin, next_row_};
}

bool TopicSubscription::NextOfUpdate() {
  if (!update_) return false;
  Show({});
  if (next_batch_ < update_->rows.size()) {
    rows_ = &update_->rows[next_batch_++];
    return true;
  }
  if (progress_) owed_progress_ = update_->timestamp + 1;
  update_.reset();
  return false;
}

void TopicSubscription::NextOfOwnVersion() {
  const Version& version = own_versions_.front();
  if (const std::optional<Batch> changes = version.changes->Next())
    return Show(MakeChangeRows(*changes, topic().format, version.timestamp));
  if (progress_) owed_progress_ = version.timestamp + 1;
  own_versions_.pop_front();
  Show({});
}

void TopicSubscription::ShowProgress(int64_t timestamp) {
  progressed_ = timestamp;
  if (progress_ && timestamp < up_to_) Show(progress_->At(timestamp));
}

void TopicSubscription::Show(Batch rows) {
  own_rows_ = std::move(rows);
  rows_ = &own_rows_;
  next_row_ = 0;
}

int64_t TopicSubscription::ProgressDueAt() const {
  return progress_ ? progressed_ + kLeastProgress : kEndOfTime;
}

// Gives nothing if it has moved on.
std::optional<Subscription::State> TopicSubscription::NextVersion(bool may_wait) {
  const int64_t last = up_to_ == kEndOfTime ? kEndOfTime : up_to_ - 1;
  Channel::News news = seat_.Poll(position_, std::min(last, ProgressDueAt()));
  if (news.catalog != checked_catalog_) CheckStanding(*statement_, *news.catalog);
  checked_catalog_ = std::move(news.catalog);

  if (news.is_in_log_only) {
    if (!may_wait) return State::kNeedsThread;
    ReadLog();
    return std::nullopt;
  }
  log_.reset();
  if (news.next) {
    if (Reach(news.next->timestamp)) update_ = std::move(news.next);
    next_batch_ = 0;
    return std::nullopt;
  }
  Reach(news.reached);
  if (position_ >= last) return State::kEnded;
  if (news.failure) std::rethrow_exception(news.failure);
  if (position_ < ProgressDueAt()) return State::kCaughtUp;
  owed_progress_ = position_ + 1;
  return std::nullopt;
}

void TopicSubscription::ReadLog() {
  if (!log_) log_.emplace(topic(), services_, *services_.coordinator.Current(), position_);
  if (Reach(log_->timestamp()) && !log_->at_end()) {
    own_versions_.push_back({position_, log_->Read(cancel_)});
  } else {
    log_.reset();
  }
}

// False if that is past the end.
bool TopicSubscription::Reach(int64_t timestamp) {
  position_ = std::max(position_, std::min(timestamp, up_to_ - 1));
  return timestamp < up_to_;
}

}  // namespace freshet
