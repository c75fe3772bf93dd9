#include "server/coordinator/inbox.h"

namespace freshet {

template <typename Change>
void Inbox::Post(const Change& change) {
  {
    const std::lock_guard lock(mutex_);
    change();
    woken_ = true;
  }
  changed_.notify_one();
}

void Inbox::Add(CommitRequest request, Completion done) {
  Post([&] { requests_.commits.push_back({std::move(request), std::move(done)}); });
}

void Inbox::Add(StartRequest request, Completion done) {
  Post([&] {
    const auto cancel = std::make_shared<CancelToken>();
    std::erase_if(started_, [](const auto& entry) { return entry.second.expired(); });
    started_[request.relation->id] = cancel;
    requests_.starts.push_back({{std::move(request), std::move(done)}, cancel});
  });
}

void Inbox::Add(FlushRequest request, Completion done) {
  Post([&] { requests_.flushes.push_back({std::move(request), std::move(done)}); });
}

void Inbox::Abandon(RelationId job) {
  Post([&] {
    if (const auto cancel = started_[job].lock()) cancel->Cancel();
    requests_.abandoned.push_back(job);
  });
}

Requests Inbox::Take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(requests_, {});
}

bool Inbox::HasRequests() const {
  const std::lock_guard lock(mutex_);
  return !requests_.empty();
}

void Inbox::Wake() {
  Post([] {});
}

void Inbox::Wait(std::chrono::steady_clock::duration at_most) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, at_most, [&] { return woken_; });
  woken_ = false;
}

}  // namespace freshet
