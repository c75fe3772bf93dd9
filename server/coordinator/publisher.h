// Makes epochs durable and then visible, on a thread of its own, while the loop runs the next.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "server/coordinator/requests.h"
#include "server/coordinator/snapshot.h"
#include "storage/store/store.h"

namespace freshet {

struct Answer {
  Completion done;
  std::exception_ptr failure;
};

// What an epoch leaves to be done.
struct EpochOutcome {
  std::shared_ptr<storage::SealedCommit> commit;  // Null if nothing was written.
  CatalogPtr catalog;
  std::shared_ptr<const std::map<RelationId, JobStatus>> jobs;
  uint64_t commits = 0;          // As in Snapshot.
  Epoch epoch = 0;               // Likewise.
  bool awaits_its_time = false;  // It is not published before the clock reaches its timestamp.
  std::vector<Answer> answers;   // Given once the rest is published.
};

class Publisher {
 public:
  Publisher(storage::Store& store, const Clock& clock, const EpochOutcome& recovered);
  ~Publisher();  // Finishes what it was handed.

  void StartThread();

  // Waits until the last outcome is published. Without a thread, it publishes this one too.
  void Hand(EpochOutcome outcome);
  void WaitUntilIdle();

  // From then on nothing is published, every answer is that failure, and all jobs show as halted.
  // A commit that fails does the same. The state in memory is then ahead of the disk for good.
  void Fail(const SqlError& cause);
  std::exception_ptr failure() const;

  SnapshotPtr Current() const { return current_.load(); }

 private:
  void Serve(const std::stop_token& stop);
  void Publish(const EpochOutcome& outcome);
  void AwaitTime(Epoch epoch) const;
  void FollowFold();

  storage::Store& store_;
  const Clock& clock_;
  std::atomic<SnapshotPtr> current_;

  mutable std::mutex mutex_;  // Guards the fields below, and changes of `current_`.
  std::condition_variable_any changed_;
  std::optional<EpochOutcome> handed_;
  bool busy_ = false;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace freshet
