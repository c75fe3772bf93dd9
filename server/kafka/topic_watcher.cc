#include "server/kafka/topic_watcher.h"

#include <fmt/core.h>
#include <pthread.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

namespace freshet {
namespace {

constexpr std::chrono::seconds kLookInterval{2};

// Trouble that passes sooner is no outage.
constexpr std::chrono::seconds kLookPatience{3};

}  // namespace

TopicWatcher::TopicWatcher(KafkaOptions options)
    : probe_(std::move(options)), thread_([this](const std::stop_token& stop) { Run(stop); }) {}

TopicWatcher::~TopicWatcher() { stopping_.Cancel(); }

TopicStatus TopicWatcher::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

OffsetRange TopicWatcher::Bounds(std::chrono::seconds patience, const CancelToken& cancel) {
  OffsetRange range = probe_.Bounds(patience, cancel);
  Publish(static_cast<int32_t>(range.end.size()), /*outage=*/"");
  return range;
}

Offsets TopicWatcher::WrittenEnds(std::chrono::seconds patience, const CancelToken& cancel) {
  Offsets ends = probe_.WrittenEnds(patience, cancel);
  Publish(static_cast<int32_t>(ends.size()), /*outage=*/"");
  return ends;
}

void TopicWatcher::CommitSoon(const Offsets& offsets) {
  const std::lock_guard lock(mutex_);
  uncommitted_ = offsets;
}

void TopicWatcher::Run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "kafka-watcher");
  std::unique_lock lock(mutex_);
  while (subscribed_.wait(lock, stop, [&] { return !subscribers_.empty(); }) &&
         !stop.stop_requested()) {
    lock.unlock();
    Look();
    lock.lock();
    subscribed_.wait_for(lock, stop, kLookInterval, [] { return false; });
  }
}

void TopicWatcher::Look() {
  try {
    const auto partitions = probe_.Partitions(kLookPatience, stopping_);
    const int32_t count = partitions.count;
    const int32_t leaderless = partitions.leaderless;
    if (leaderless > 0) {
      Publish(count, fmt::format("Kafka topic \"{}\" has no leader for {} of its {} partitions",
                                 options().topic, leaderless, count));
      return;
    }
    Publish(count, /*outage=*/"");

    std::unique_lock lock(mutex_);
    const Offsets offsets = std::exchange(uncommitted_, {});
    lock.unlock();
    if (!offsets.empty()) probe_.Commit(offsets);
  } catch (const std::exception& error) {
    if (!stopping_.cancelled()) Publish(/*partitions=*/0, error.what());
  }
}

void TopicWatcher::Publish(int32_t partitions, std::string outage) {
  const std::lock_guard lock(mutex_);
  if (status_.outage.empty() && !outage.empty()) {
    spdlog::warn("{}; retrying", outage);
  } else if (!status_.outage.empty() && outage.empty()) {
    spdlog::info("Kafka topic \"{}\" can be read again", options().topic);
  }

  TopicStatus status{std::max(partitions, status_.partitions), std::move(outage)};
  if (status == status_) return;
  status_ = std::move(status);
  for (const std::function<void()>& changed : subscribers_) changed();
}

TopicWatcher::Subscription::Subscription(TopicWatcher& watcher, std::function<void()> changed)
    : watcher_(watcher) {
  const std::lock_guard lock(watcher_.mutex_);
  entry_ = watcher_.subscribers_.insert(watcher_.subscribers_.end(), std::move(changed));
  watcher_.subscribed_.notify_one();
}

TopicWatcher::Subscription::~Subscription() {
  const std::lock_guard lock(watcher_.mutex_);
  watcher_.subscribers_.erase(entry_);
}

}  // namespace freshet
