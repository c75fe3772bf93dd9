// All that a job knows of time: its clock, its frontiers, the watermarks of the sources that it
// reads, and the stamps that its rows get.
//
// Stored form, in its TimeKeyspace: the time of its last step, the next arrival number, the
// frontiers and the sources' trackers.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "server/coordinator/job_input.h"
#include "server/coordinator/upstreams.h"
#include "server/coordinator/watermark_tracker.h"
#include "sql/dataflow/frontiers.h"
#include "sql/plan/time_nodes.h"

namespace freshet {

struct EpochTime {
  TimestampTz now;           // In whole milliseconds.
  bool is_flushing = false;  // A FLUSH has just come.
};

class JobTime {
 public:
  using Inputs = std::span<const std::unique_ptr<JobInput>>;

  // All three outlive this.
  JobTime(const Relation& job, const Machinery& machinery, Upstreams& upstreams);

  const Frontiers& frontiers() const { return frontiers_; }
  const TimestampTz& now() const { return now_; }
  const int64_t& horizon() const { return horizon_; }  // As in JobContext.

  // What the horizon must reach before no row that was read so far waits for it.
  int64_t latest_read() const { return latest_read_; }

  bool has_clock() const { return has_clock_; }
  bool has_lookups() const { return has_lookups_; }  // Joins by arrival.

  // For each of the job's leaves in turn. `source` is null unless the leaf scans one.
  InputTiming AddInput(const Plan& leaf, const Relation* source);
  void Recover();

  // Whether the job must step for the clock's sake alone.
  bool IsDue(const EpochTime& time) const;
  void BeginStep(const EpochTime& time);

  // Turns a batch that an input gave into what the circuit wants of it.
  void Stamp(size_t input, Batch& changes);

  // Returns whether any frontier has moved, or the horizon has risen while rows may wait for it.
  bool Advance(Inputs inputs);

  // After a step that succeeded. Stages its state, and shows its frontiers to its readers.
  void EndStep();

  // Holds back the sources and the partitions that are ahead of one with a backlog, so that a
  // backfill's windows close as it goes.
  void Pace(Inputs inputs);

  std::vector<WatermarkReading> Measure() const;
  std::string Warning() const;  // Of a watermark that has leapt.

 private:
  struct Input {
    RelationId relation{};
    size_t width = 0;
    std::vector<StampKind> stamps;
    std::optional<FrontierId> frontier;         // The first of the timeline that is the relation's.
    std::unique_ptr<WatermarkTracker> tracker;  // Of a source.
  };

  bool MoveHorizon();
  size_t IndexOf(RelationId relation) const;
  const WatermarkTracker* TrackerOf(const Input& input) const;
  int64_t FrontierOf(const InputFrontier& frontier, Inputs inputs) const;
  bool IsIdle(size_t input, Inputs inputs) const;
  int64_t FrontierOfIdleInputs(Inputs inputs) const;
  Column NotBehindFrontier(const Input& input, const Column& watermarks) const;
  Column NextStamps(StampKind kind, size_t count);

  const Relation& job_;
  const Machinery& machinery_;
  Upstreams& upstreams_;
  std::vector<InputFrontier> named_;       // By its timeline.
  std::vector<InputFrontier> of_windows_;  // The ends of views' windows, which are ahead of time.
  bool has_clock_ = false;
  bool has_state_ = false;
  bool has_lookups_ = false;
  bool merges_inputs_;                   // By the times of their records.
  std::set<RelationId> unread_lookups_;  // No frontier moves until they have been backfilled.

  Frontiers frontiers_;
  TimestampTz now_{kNoWatermark};
  int64_t horizon_;
  int64_t latest_read_ = kNoWatermark;
  int64_t next_arrival_ = 0;
  std::vector<Input> inputs_;
};

}  // namespace freshet
