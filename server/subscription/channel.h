// The recent versions of a topic, as the rows that its subscribers receive. However many they are,
// each version is read, summed and shaped once.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "server/coordinator/watches.h"
#include "server/subscription/subscription.h"
#include "server/subscription/topic.h"

namespace freshet {

// Thread-safe. Only Open and Advance may wait.
class Channel {
  struct Member {
    std::function<void()> wake;
    int64_t position = 0;  // It needs nothing up to this timestamp.
    int64_t wake_at = kEndOfTime;
    bool is_waiting = false;
  };

 public:
  struct Update {
    int64_t timestamp = 0;
    std::vector<Batch> rows;
    size_t bytes = 0;
  };

  // What follows a position. With neither of the first two, nothing has changed up to `reached`.
  struct News {
    std::shared_ptr<const Update> next;
    bool is_in_log_only = false;
    int64_t reached = 0;
    CatalogPtr catalog;
    std::exception_ptr failure;  // Why nothing will follow `reached`.
  };

  // One subscriber's place, which keeps the changes after it. At first that is all that there are.
  class Seat {
   public:
    // `wake` is called on any thread, and must not wait.
    Seat(std::shared_ptr<Channel> channel, std::function<void()> wake);
    ~Seat();
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;

    Channel& channel() const { return *channel_; }

    // Moves to `position`. If nothing follows, `wake` is called once something does, or time has
    // reached `wake_at`.
    News Poll(int64_t position, int64_t wake_at);

   private:
    std::shared_ptr<Channel> channel_;
    std::list<Member>::iterator member_;
  };

  // `changed` is called as a Watch calls it, when Advance is due. `services` outlive this.
  Channel(Topic topic, const Services& services, std::function<void()> changed);

  const Topic& topic() const { return topic_; }
  bool has_failed() const;
  int64_t reached() const;
  bool TakeDue() { return is_due_.exchange(false); }

  // Starts from a snapshot in which the topic has a History, unless it has started already.
  void Open(const Snapshot& snapshot);

  // Takes in what has been published, and wakes those who wait for it.
  void Advance();

 private:
  using Updates = std::vector<std::shared_ptr<const Update>>;

  std::optional<Updates> ReadUpdates(const Snapshot& snapshot) const;

  // These three need `mutex_`.
  size_t LargestSharedBytes() const;
  void Trim();
  void Wake(bool has_news);

  const Topic topic_;
  const Services& services_;
  std::atomic<bool> is_due_ = false;

  std::mutex advance_mutex_;  // Held by Open and Advance, which may then read the rest unlocked.
  mutable std::mutex mutex_;  // Guards the rest.
  std::list<Member> members_;
  std::deque<std::shared_ptr<const Update>> updates_;  // All after `since_`, up to `reached_`.
  int64_t since_ = 0;
  int64_t reached_ = 0;
  CatalogPtr catalog_;  // Null until it is opened.
  std::exception_ptr failure_;
  Reservation memory_;

  Watch watch_;  // Last, since it calls back.
};

}  // namespace freshet
