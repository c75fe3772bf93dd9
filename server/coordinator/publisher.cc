#include "server/coordinator/publisher.h"

#include <fmt/core.h>
#include <pthread.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "server/coordinator/coordinator.h"

namespace freshet {

Publisher::Publisher(storage::Store& store, const Clock& clock, const EpochOutcome& recovered)
    : store_(store),
      clock_(clock),
      current_(std::make_shared<Snapshot>(
          Snapshot{store.Current(), recovered.catalog, recovered.jobs, 0, recovered.epoch})) {
  store_.OnFold([this] { FollowFold(); });
}

Publisher::~Publisher() {
  WaitUntilIdle();
  store_.OnFold({});
}

void Publisher::StartThread() {
  thread_ = std::jthread([this](const std::stop_token& stop) { Serve(stop); });
}

void Publisher::Serve(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "publisher");
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return handed_.has_value(); })) {
    std::optional<EpochOutcome> outcome = std::exchange(handed_, std::nullopt);
    lock.unlock();
    Publish(*outcome);
    outcome.reset();
    lock.lock();
    busy_ = false;
    changed_.notify_all();
  }
}

void Publisher::Hand(EpochOutcome outcome) {
  if (!thread_.joinable()) {
    Publish(outcome);
    return;
  }
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !busy_; });
  handed_ = std::move(outcome);
  busy_ = true;
  changed_.notify_all();
}

void Publisher::WaitUntilIdle() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !busy_; });
}

void Publisher::Publish(const EpochOutcome& outcome) {
  try {
    if (outcome.commit && !failure()) store_.Commit(outcome.commit);
  } catch (const std::exception&) {
    Fail(ToSqlError(std::current_exception()));
  }
  if (outcome.awaits_its_time && thread_.joinable()) AwaitTime(outcome.epoch);
  std::exception_ptr failure;
  SnapshotPtr replaced;  // Freed outside the lock.
  {
    const std::lock_guard lock(mutex_);
    failure = failure_;
    if (!failure)
      replaced = current_.exchange(std::make_shared<Snapshot>(Snapshot{
          store_.Current(), outcome.catalog, outcome.jobs, outcome.commits, outcome.epoch}));
  }
  for (const Answer& answer : outcome.answers) answer.done(failure ? failure : answer.failure);
}

// So a time that a client takes after a write is never before that write's timestamp. If the clock
// was set back, timestamps run ahead of it instead, and commits are slowed until it catches up.
void Publisher::AwaitTime(Epoch epoch) const {
  constexpr std::chrono::nanoseconds kLongestWait = std::chrono::milliseconds(2);
  const std::chrono::milliseconds timestamp(TimestampOf(epoch));
  std::this_thread::sleep_for(std::min(timestamp - clock_.Wall().time_since_epoch(), kLongestWait));
}

// A snapshot that stayed as it is would keep folded runs in memory until the next commit.
void Publisher::FollowFold() {
  const std::lock_guard lock(mutex_);
  Snapshot snapshot = *Current();
  storage::VersionPtr folded = store_.Current();
  if (folded->number() != snapshot.version->number()) return;
  snapshot.version = std::move(folded);
  current_ = std::make_shared<Snapshot>(std::move(snapshot));
}

void Publisher::Fail(const SqlError& cause) {
  const std::lock_guard lock(mutex_);
  if (failure_) return;
  const std::string message = fmt::format("the server has stopped writing: {}", cause.message());
  spdlog::critical("{}", message);
  failure_ = std::make_exception_ptr(
      SqlError(cause.state(), message)
          .WithHint("Remove the cause and restart the server. Nothing acknowledged is lost."));

  Snapshot snapshot = *Current();
  auto jobs = std::make_shared<std::map<RelationId, JobStatus>>(*snapshot.jobs);
  for (auto& [id, status] : *jobs) {
    status.state = JobState::kHalted;
    status.problem = message;
  }
  snapshot.jobs = std::move(jobs);
  current_ = std::make_shared<Snapshot>(std::move(snapshot));
}

std::exception_ptr Publisher::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

}  // namespace freshet
