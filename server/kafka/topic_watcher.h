// Keeps an eye on a source's topic for its readers, so that they never wait for metadata: how many
// partitions it has, and whether it can be reached. It also commits their offsets.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "server/kafka/topic_probe.h"

namespace freshet {

struct TopicStatus {
  int32_t partitions = 0;  // The most that it was seen to have.
  std::string outage;
  bool operator==(const TopicStatus&) const = default;
};

// Thread-safe. It asks the broker only while someone is subscribed. Destruction can wait for the
// network.
class TopicWatcher {
 public:
  explicit TopicWatcher(KafkaOptions options);
  ~TopicWatcher();

  const KafkaOptions& options() const { return probe_.options(); }
  TopicStatus status() const;

  // Subscribers hear of new partitions before this returns.
  OffsetRange Bounds(std::chrono::seconds patience, const CancelToken& cancel);
  Offsets WrittenEnds(std::chrono::seconds patience, const CancelToken& cancel);

  std::vector<std::string> TopicNames(std::chrono::seconds patience, const CancelToken& cancel) {
    return probe_.TopicNames(patience, cancel);
  }

  // At the next look. Only the latest offsets are kept until then.
  void CommitSoon(const Offsets& offsets);

  // While this lasts, `changed` is called whenever the status does. It must not call the watcher.
  class Subscription {
   public:
    Subscription(TopicWatcher& watcher, std::function<void()> changed);
    ~Subscription();
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;

   private:
    TopicWatcher& watcher_;
    std::list<std::function<void()>>::iterator entry_;
  };

 private:
  void Run(const std::stop_token& stop);
  void Look();
  void Publish(int32_t partitions, std::string outage);

  TopicProbe probe_;
  CancelToken stopping_;

  mutable std::mutex mutex_;  // Guards all but the thread.
  std::condition_variable_any subscribed_;
  std::list<std::function<void()>> subscribers_;
  TopicStatus status_;
  Offsets uncommitted_;

  std::jthread thread_;
};

}  // namespace freshet
