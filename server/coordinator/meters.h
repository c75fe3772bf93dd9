// What the loop measures of jobs and sources for those who watch them. None of it is stored.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "server/coordinator/partition_watermark.h"
#include "sql/catalog/relation.h"
#include "sql/types/wall_time.h"

namespace freshet {

struct WatermarkReading {
  RelationId input{};
  std::optional<int32_t> partition;  // None for a materialized view.
  PartitionWatermark watermark;
};

struct JobMeter {
  RelationPtr relation;  // As it was when the job began. No catalog lists it while it backfills.
  std::chrono::nanoseconds cpu_time{};
  std::optional<TimestampTz> behind_since;  // While it is not live.
  double backfilled = 1;                    // The share of its inputs that it has read, roughly.
  std::vector<WatermarkReading> watermarks;
};

// Of a source's shared reader, or of an ingestion's.
struct SourceMeter {
  void NoteBehind(bool is_behind, const Clock& clock) {
    if (!is_behind) behind_since.reset();
    if (is_behind && !behind_since) behind_since = WallTime(clock);
  }

  Offsets ends;                             // As of the last fetch, open transactions included.
  std::optional<TimestampTz> behind_since;  // While it has a backlog or an outage.
  std::string outage;
  std::string failure;                    // Why reading can never go on.
  bool is_read = false;                   // Not if its views are all halted.
  std::optional<int64_t> retained_bytes;  // Of a captured database's log.
};

struct Readings {
  std::map<RelationId, JobMeter> jobs;
  std::map<RelationId, SourceMeter> sources;  // Those that are being read.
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
