// The watermark of a source as one job reads it, or of a table. Times are in microseconds.
//
// Rule:  each partition's is the greatest value of the expression so far, and the relation's is the
//        least of those that count. An idle partition does not count, nor a file that is read to
//        its end; if none counts, it is the greatest. No partition's is less than the relation's.
// Cost:  the expression and one comparison a row.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "server/coordinator/partition_progress.h"
#include "server/coordinator/partition_watermark.h"
#include "sql/catalog/relation.h"
#include "sql/dataflow/record_origin.h"
#include "sql/types/batch.h"
#include "sql/types/datetime.h"
#include "storage/runtime/clock.h"

namespace freshet {

// kLoggedStamps for rows that cannot be behind.
std::vector<Column> StampsOfScannedRows(RelationId relation, size_t count);

class WatermarkTracker {
 public:
  // With kMerging no row is ever late: the watermark only tells how far reading has come, so that a
  // job can take its inputs in the order of time. Results then depend on waiting for a backlog.
  enum class Purpose : uint8_t { kLateness, kMerging };

  // `columns` are those of the relation that its reader wants. `clock` outlives this.
  WatermarkTracker(const Relation& relation, std::vector<uint32_t> columns, const Clock& clock,
                   Purpose purpose = Purpose::kLateness);

  // What Stamp needs: those, and then any others that the watermark reads.
  const std::vector<uint32_t>& columns() const { return columns_; }

  int64_t value() const { return value_; }
  bool is_idle() const { return is_idle_; }  // In all its partitions.
  const std::map<int32_t, PartitionWatermark>& partitions() const { return partitions_; }

  std::string Warning() const;  // That of some partition.

  int64_t Greatest() const;  // Among the partitions.

  // The least among the partitions that may have a backlog, less those that have stalled.
  std::optional<int64_t> LeastWithBacklog() const;

  // Says that other reading waits for those, which stall unless they soon give a record.
  void NoteAwaited();

  // Those whose reading should wait, because they have given many rows that are later than that.
  std::set<int32_t> FindPartitionsAhead();

  void AddPartition(int32_t number);
  void NoteProgress(int32_t partition, PartitionProgress progress);
  void ForgetProgress();
  void ReplacePartitions(const Offsets& start);  // For another topic.

  // Returns the changes' kLoggedStamps, and moves their partition's watermark past them.
  std::vector<Column> Stamp(const Batch& changes, const RecordOrigin& origin);

  // Works out the relation's watermark, once an epoch's records have been stamped. While the
  // upstream is out of reach it may hold unread records, so time does not count as silence.
  void Settle(bool is_cut_off);

  void Raise(int64_t value);

  void Save(std::string& out) const;
  void Load(const char*& in);

 private:
  using TimePoint = std::chrono::steady_clock::time_point;

  // Consecutive rows of a partition, and its watermark after them.
  struct Stretch {
    size_t rows = 0;
    int64_t watermark = kNoWatermark;
  };

  struct Activity {
    TimePoint silent_since;  // Its last record, or the end of a time in which none could come.
    std::optional<TimePoint> awaited_since;
    PartitionProgress progress = PartitionProgress::kUnknown;
    std::deque<Stretch> recent;
    bool is_ahead = false;
  };

  Column Advance(const Batch& changes, const RecordOrigin& origin, PartitionWatermark& partition);
  void ReportLeap(int64_t time, const RecordOrigin& origin, size_t row,
                  PartitionWatermark& partition) const;
  bool MayHaveBacklog(int32_t partition) const;
  void FollowClock(TimePoint now);

  RelationId relation_;
  std::string subject_;  // For the log.
  std::vector<uint32_t> columns_;
  Watermark rule_;  // Over `columns_`.
  bool reads_files_;
  bool is_bounded_;
  bool is_for_merging_;
  std::chrono::seconds stall_time_;
  const Clock& clock_;

  std::map<int32_t, PartitionWatermark> partitions_;
  std::map<int32_t, Activity> activities_;  // Not stored.
  int64_t value_ = kNoWatermark;
  bool is_idle_ = false;
  TimePoint followed_to_;
};

}  // namespace freshet
