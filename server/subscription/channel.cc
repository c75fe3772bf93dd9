#include "server/subscription/channel.h"

#include <algorithm>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/subscription/change_rows.h"

namespace freshet {
namespace {

// A large version holds up the other channels while it is summed. That is worth more the more
// subscribers would otherwise each sum it.
constexpr size_t kLeastSharedBytes = size_t{2} << 20;
constexpr size_t kSharedBytesPerMember = size_t{64} << 10;
constexpr size_t kLargestVersionsHeld = 4;

}  // namespace

Channel::Seat::Seat(std::shared_ptr<Channel> channel, std::function<void()> wake)
    : channel_(std::move(channel)) {
  const std::lock_guard lock(channel_->mutex_);
  member_ = channel_->members_.insert(channel_->members_.end(), Member{std::move(wake)});
  channel_->watch_.KeepAfter(0);
}

Channel::Seat::~Seat() {
  const std::lock_guard lock(channel_->mutex_);
  channel_->members_.erase(member_);
}

Channel::News Channel::Seat::Poll(int64_t position, int64_t wake_at) {
  Channel& channel = *channel_;
  const std::lock_guard lock(channel.mutex_);
  News news{.is_in_log_only = position < channel.since_,
            .reached = channel.reached_,
            .catalog = channel.catalog_,
            .failure = channel.failure_};
  const auto next = std::ranges::upper_bound(channel.updates_, position, {},
                                             [](const auto& update) { return update->timestamp; });
  if (!news.is_in_log_only && next != channel.updates_.end()) news.next = *next;

  member_->is_waiting = !news.is_in_log_only && !news.next;
  member_->position = position;
  member_->wake_at = wake_at;
  if (wake_at != kEndOfTime) channel.watch_.WantTicks(true);
  return news;
}

Channel::Channel(Topic topic, const Services& services, std::function<void()> changed)
    : topic_(std::move(topic)),
      services_(services),
      memory_(services.budget, MemoryUse::kQueries),
      watch_(services.coordinator.watches(), topic_.relation->id,
             [this, changed = std::move(changed)] {
               is_due_ = true;
               changed();
             }) {}

bool Channel::has_failed() const {
  const std::lock_guard lock(mutex_);
  return failure_ != nullptr;
}

int64_t Channel::reached() const {
  const std::lock_guard lock(mutex_);
  return reached_;
}

void Channel::Open(const Snapshot& snapshot) {
  {
    const std::scoped_lock lock(advance_mutex_, mutex_);
    if (!catalog_) {
      since_ = reached_ = TimestampOf(snapshot.epoch);
      catalog_ = snapshot.catalog;
    }
  }
  Advance();
}

size_t Channel::LargestSharedBytes() const {
  const size_t affordable = services_.budget.Share(MemoryUse::kQueries) / 2 / kLargestVersionsHeld;
  return std::max(kLeastSharedBytes, std::min(members_.size() * kSharedBytesPerMember, affordable));
}

// Gives nothing if they are too large to hold.
std::optional<Channel::Updates> Channel::ReadUpdates(const Snapshot& snapshot) const {
  const History history = topic_.Check(snapshot);
  Updates updates;
  if (TimestampOf(history.last_change) <= reached_) return updates;
  if (TimestampOf(history.since) > reached_) return std::nullopt;

  std::unique_lock lock(mutex_);
  const size_t largest_bytes = LargestSharedBytes();
  lock.unlock();
  const CancelToken never;
  size_t bytes = 0;
  for (VersionReader log(topic_, services_, snapshot, reached_); !log.at_end();) {
    Update update{.timestamp = log.timestamp()};
    const std::unique_ptr<BatchStream> changes = log.Read(never, largest_bytes);
    if (!changes) return std::nullopt;
    while (const std::optional<Batch> batch = changes->Next()) {
      update.rows.push_back(MakeChangeRows(*batch, topic_.format, update.timestamp));
      update.bytes += update.rows.back().bytes();
    }
    bytes += update.bytes;
    if (bytes > kLargestVersionsHeld * largest_bytes) return std::nullopt;
    if (!update.rows.empty()) updates.push_back(std::make_shared<const Update>(std::move(update)));
  }
  return updates;
}

void Channel::Advance() {
  const std::lock_guard advancing(advance_mutex_);
  if (!catalog_ || failure_) return;
  const SnapshotPtr snapshot = services_.coordinator.Current();
  std::optional<Updates> updates;
  std::exception_ptr failure;
  try {
    updates = ReadUpdates(*snapshot);
  } catch (const std::exception&) {
    failure = std::make_exception_ptr(ToSqlError(std::current_exception()));
  }

  const std::lock_guard lock(mutex_);
  const bool has_news = !updates || !updates->empty() || catalog_ != snapshot->catalog;
  catalog_ = snapshot->catalog;
  failure_ = failure;
  if (!failure) reached_ = TimestampOf(snapshot->epoch);
  if (updates) {
    for (std::shared_ptr<const Update>& update : *updates) {
      memory_.Resize(memory_.bytes() + update->bytes);
      updates_.push_back(std::move(update));
    }
  } else if (!failure) {
    since_ = reached_;
  }
  Wake(has_news);
  Trim();
}

void Channel::Wake(bool has_news) {
  bool wants_ticks = false;
  for (Member& member : members_) {
    wants_ticks = wants_ticks || member.wake_at != kEndOfTime;
    if (!member.is_waiting || (!has_news && reached_ < member.wake_at)) continue;
    member.is_waiting = false;
    member.wake();
  }
  watch_.WantTicks(wants_ticks);
}

void Channel::Trim() {
  int64_t passed = reached_;
  for (const Member& member : members_) passed = std::min(passed, member.position);
  watch_.KeepAfter(FirstEpochAt(passed));

  const bool is_short = services_.budget.IsOver(MemoryUse::kQueries);
  const size_t limit_bytes = LargestSharedBytes() * (is_short ? 1 : kLargestVersionsHeld);
  for (; !updates_.empty(); updates_.pop_front()) {
    const Update& oldest = *updates_.front();
    if (oldest.timestamp > std::max(passed, since_) && memory_.bytes() <= limit_bytes) break;
    since_ = std::max(since_, oldest.timestamp);
    memory_.Resize(memory_.bytes() - oldest.bytes);
  }
}

}  // namespace freshet
