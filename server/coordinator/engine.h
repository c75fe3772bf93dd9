// The state that the loop owns, and the phases of one epoch. Used by one thread, but for the ids.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "server/coordinator/change_times.h"
#include "server/coordinator/flushes.h"
#include "server/coordinator/histories.h"
#include "server/coordinator/inbox.h"
#include "server/coordinator/ingestions.h"
#include "server/coordinator/job.h"
#include "server/coordinator/publisher.h"
#include "server/coordinator/retentions.h"
#include "server/coordinator/sequence_counters.h"
#include "server/coordinator/upstreams.h"

namespace freshet {

class Engine {
 public:
  // Recovers the last commit. `wake` is called, on any thread, when a source has more.
  Engine(const Machinery& machinery, std::function<void()> wake);

  // Thread-safe. The next commit records them, so no id that was stored is given again.
  RelationId NewRelationId() { return RelationId{next_relation_id_++}; }
  int64_t NewRowIds(size_t count) { return next_row_id_.fetch_add(static_cast<int64_t>(count)); }
  SequenceCounters& sequences() { return sequences_; }
  Watches& watches() { return histories_.watches(); }

  const Meters& meters() const { return meters_; }

  // An epoch is Begin, any number of Gathers, and then Run.
  void Begin(Requests requests);
  Intake Gather();
  EpochOutcome Run();

  // The catalog and the jobs as they stand, with nothing to commit.
  EpochOutcome Describe();

  // Whether some job must step on each whole second.
  bool HasClock() const;

  // Called when every epoch so far is durable.
  void ReportDurable();

  // Hands over the completions of all requests that were begun and are not in an outcome.
  std::vector<Answer> TakeUnanswered();

 private:
  // All of a transaction that can fail for a cause of its own, done before any of it is staged.
  struct Validated {
    CatalogPtr catalog;
    std::map<RelationId, std::string> definitions;  // The stored forms of what it defines.
  };

  void Recover();
  void ChooseEpoch();
  void RetireOverrunSinks();
  bool CanBeRead(RelationId id) const;
  void StartJob(PendingStart& start);
  void RemoveJob(RelationId id, const SqlError& cause);
  void RemoveReadersOf(RelationId id, std::string_view name);
  void AddSweptRemovals(CommitRequest& request) const;
  Validated Validate(const CommitRequest& request) const;
  void Apply(const CommitRequest& request, Validated validated);
  void Alter(const Relation& before, const Relation& after);
  void FollowReplacement(const Relation& before, const Relation& after);
  void Drop(const Relation& relation);
  bool MustWaitForTarget(const Job& job) const;
  void StepJobs();
  void RemoveFailedStarts();
  void TrimCaches();
  void AnswerStarts();
  std::map<RelationId, JobStatus> Statuses() const;
  void StageCounters();
  void Measure();

  const Machinery& machinery_;
  Epoch committed_ = 0;
  Epoch epoch_ = 1;
  std::atomic<uint32_t> next_relation_id_ = static_cast<uint32_t>(kFirstUserRelation);
  std::atomic<int64_t> next_row_id_ = 1;
  SequenceCounters sequences_;
  Meters meters_;
  CatalogPtr catalog_;
  ChangeTimes change_times_;
  Upstreams upstreams_;
  Ingestions ingestions_;
  Histories histories_;
  Retentions retentions_{machinery_, upstreams_};
  std::map<RelationId, std::unique_ptr<Job>> jobs_;  // By id, so each comes after those it reads.
  std::shared_ptr<const std::map<RelationId, JobStatus>> statuses_;

  std::map<RelationId, Completion> starting_;
  Flushes flushes_{jobs_, upstreams_, ingestions_};
  std::vector<Answer> answers_;
  std::vector<LateRowRemoval> late_removals_;  // Staged after the jobs, whose failure discards.
  bool has_new_flush_ = false;
  bool must_commit_ = false;
};

}  // namespace freshet
