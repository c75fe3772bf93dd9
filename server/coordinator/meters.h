// What the loop measures of jobs and sources for those who watch them. None of it is stored.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "sql/catalog/relation.h"

namespace freshet {

struct JobMeter {
  RelationPtr relation;  // As it was when the job began. No catalog lists it while it backfills.
  std::chrono::nanoseconds cpu_time{};
  std::optional<TimestampTz> behind_since;  // While it is not live.
  double backfilled = 1;                    // The share of its inputs that it has read, roughly.
};

// Of the shared reader.
struct SourceMeter {
  Offsets ends;                             // As of the last fetch, open transactions included.
  std::optional<TimestampTz> behind_since;  // While it has a backlog or an outage.
  std::string outage;
  std::string failure;   // Why reading can never go on.
  bool is_read = false;  // Not if its views are all halted.
};

struct Readings {
  std::map<RelationId, JobMeter> jobs;
  std::map<RelationId, SourceMeter> sources;  // Those that some job reads.
};

// Thread-safe.
class Meters {
 public:
  template <typename Change>
  void Update(const Change& change) {
    const std::lock_guard lock(mutex_);
    change(readings_);
  }

  Readings Read() const {
    const std::lock_guard lock(mutex_);
    return readings_;
  }

 private:
  mutable std::mutex mutex_;  // Guards `readings_`.
  Readings readings_;
};

}  // namespace freshet
