// How other threads learn that a relation has changed, and have its changes kept for them.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <span>

#include "sql/plan/relation_id.h"
#include "sql/types/epoch.h"

namespace freshet {

// Watching this is watching the catalog.
inline constexpr RelationId kWholeCatalog{0};

class Watches;

// A watched table or materialized view has a History from the first commit at which it can be read.
// An empty CommitRequest that is submitted after the watch was made is such a commit.
class Watch {
 public:
  // `changed` is called after a version is published in which the relation's History has begun,
  // grown or ended, or the catalog has changed. It runs on the publisher's thread, must not wait,
  // and must neither make nor destroy a watch. It is never called once the watch is destroyed.
  Watch(Watches& watches, RelationId relation, std::function<void()> changed);
  ~Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  // The changes after `epoch` are kept, up to --max-backlog. At first all that there are.
  void KeepAfter(Epoch epoch) { kept_after_ = epoch; }

  // While set, there is a commit about every second, and `changed` is called for it.
  void WantTicks(bool wanted) { wants_ticks_ = wanted; }

 private:
  friend class Watches;

  Watches& watches_;
  std::multimap<RelationId, Watch*>::iterator entry_;
  std::function<void()> changed_;
  std::atomic<Epoch> kept_after_ = 0;
  std::atomic<bool> wants_ticks_ = false;
};

// Thread-safe. Outlives its watches.
class Watches {
 public:
  struct Demands {
    std::map<RelationId, Epoch> kept_after;
    bool ticks = false;
  };
  Demands Collect() const;

  void Notify(std::span<const RelationId> changed) const;
  void NotifyTicking() const;
  void NotifyAll() const;

 private:
  friend class Watch;

  // Notifying holds the first and collecting the second, so that the loop never waits for a
  // callback. A change of `watches_` holds both.
  mutable std::mutex notify_mutex_;
  mutable std::mutex collect_mutex_;
  std::multimap<RelationId, Watch*> watches_;
};

}  // namespace freshet
