// Where sessions leave requests for the loop, and where the loop sleeps. Each session waits for its
// one request, so the number of connections bounds the queues.
#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "server/coordinator/requests.h"

namespace freshet {

template <typename Request>
struct Pending {
  Request request;
  Completion done;
};

struct PendingStart : Pending<StartRequest> {
  std::shared_ptr<CancelToken> cancel;
};

struct Requests {
  bool empty() const {
    return starts.empty() && abandoned.empty() && commits.empty() && flushes.empty();
  }

  std::vector<PendingStart> starts;
  std::vector<RelationId> abandoned;
  std::vector<Pending<CommitRequest>> commits;
  std::vector<Pending<FlushRequest>> flushes;
};

// Thread-safe.
class Inbox {
 public:
  void Add(CommitRequest request, Completion done);
  void Add(StartRequest request, Completion done);
  void Add(FlushRequest request, Completion done);

  // Also interrupts the job's step, which could otherwise hold the loop for long.
  void Abandon(RelationId job);

  Requests Take();
  bool HasRequests() const;

  // Wait returns at once if there was a request or a Wake since it last returned.
  void Wake();
  void Wait(std::chrono::steady_clock::duration at_most);

 private:
  template <typename Change>
  void Post(const Change& change);

  mutable std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  Requests requests_;
  std::map<RelationId, std::weak_ptr<CancelToken>> started_;
  bool woken_ = false;
};

}  // namespace freshet
