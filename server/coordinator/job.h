// A materialized view, sink or index at work: a circuit, and a cursor on each of its inputs.
//
// It starts backfilling, and is live once every cursor is attached. When its step fails it is
// halted, with its state and cursors as the last epoch left them. When a view that it reads is not
// live it is behind, and catches up afterwards. A halted job tries again after a restart.
// One that runs in the background counts as behind as soon as a restart would find where it stands.
// A sink that is to be cut over drops its output until all its cursors stand at the cut.
//
// Stored form, in kJobsKeyspace: its state, its keyspaces, and its cursors.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/coordinator/job_input.h"
#include "server/coordinator/job_time.h"
#include "server/coordinator/meters.h"
#include "server/coordinator/requests.h"
#include "server/coordinator/snapshot.h"
#include "server/coordinator/upstreams.h"
#include "sql/dataflow/circuit.h"

namespace freshet {

class Job {
 public:
  // Start or Recover must follow.
  Job(RelationPtr relation, const Machinery& machinery, Upstreams& upstreams, const uint64_t& epoch,
      std::shared_ptr<CancelToken> cancel);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  void Start(const StartRequest& request);
  void Recover(std::string_view record, const Catalog& catalog);

  // In place of those two, between epochs: goes on where a job with the same operators stands.
  void TakeOver(const Job& old, const Catalog& catalog);

  // Between epochs, when a source that it may read has been given another topic.
  void StartOver(const Relation& source);

  const Relation& relation() const { return *relation_; }  // As it was when the job began.
  const std::string& name() const { return name_; }
  void Redefine(const Relation& relation);  // Takes its name, and whether it is paused.
  bool is_paused_by_user() const { return is_paused_by_user_; }
  bool is_in_background() const { return is_in_background_; }
  const JobTime& time() const { return time_; }
  const std::vector<RelationId>& reads() const { return reads_; }
  bool has_clock() const { return time_.has_clock() && state() != JobState::kHalted; }
  JobState state() const { return status_.state; }
  const JobStatus& status() const { return status_; }
  const std::optional<SqlError>& failure() const { return failure_; }

  // Null unless the job has run since the start, is not halted, and has finished its last step.
  Operator* LargestCache() const {
    return circuit_ && backlog_ == Backlog::kNone ? &circuit_->LargestCache() : nullptr;
  }

  // An epoch calls one of these three. Step returns whether there was anything to do.
  bool Step(const EpochTime& time);
  void WaitFor(const Job& upstream);
  void Pause(std::string reason);  // Of one that is live or behind.
  bool is_paused() const { return !awaited_.empty(); }

  // Halts it between epochs, and lets go of its inputs. It must be retired again after a restart.
  void Retire(SqlError cause);
  bool is_retired() const { return inputs_.size() < leaves_.size(); }

  // Returns whether its state has changed, or its stored form.
  bool EndEpoch();

  void Measure(JobMeter& meter) const;

  // For rows that have passed the view's retention.
  void UncountRows(int64_t rows) {
    if (rows_) *rows_ -= rows;
  }

  // Adds its count of rows to `counters`, if that has changed.
  void StoreRowCount(storage::RunBuilder& counters);

  // Removes all that the job with this stored form has stored.
  static void Erase(storage::Store& store, RelationId id, std::string_view record);
  void Erase() { Erase(context_.store, relation_->id, Record()); }

 private:
  // What its operators owe the store and each other between steps.
  enum class Backlog : uint8_t { kNone, kHolding, kReleasing };

  void RunStep();
  void EndStep();
  bool MayHold() const;
  bool IsAtCut() const;
  void Halt(SqlError cause);
  std::string Record() const;

  RelationPtr relation_;
  std::string name_;
  bool is_paused_by_user_;
  bool is_in_background_;
  bool is_silent_ = false;  // In the step under way.
  Upstreams& upstreams_;
  std::shared_ptr<CancelToken> cancel_;
  JobTime time_;
  JobContext context_;
  std::vector<Plan> leaves_;
  std::vector<RelationId> reads_;
  std::vector<storage::KeyspaceId> keyspaces_;
  std::vector<std::unique_ptr<JobInput>> inputs_;  // One for each leaf.
  std::unique_ptr<Circuit> circuit_;
  Backlog backlog_ = Backlog::kNone;
  JobStatus status_;
  std::optional<SqlError> failure_;
  std::string awaited_;  // Why it cannot catch up yet.
  std::string stored_record_;

  std::chrono::nanoseconds cpu_time_{};
  std::atomic<int64_t> step_rows_ = 0;  // What the step under way has added.
  std::optional<int64_t> rows_ = 0;     // Nothing if it was created before rows were counted.
  std::optional<int64_t> stored_rows_;
};

}  // namespace freshet
