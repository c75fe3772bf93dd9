#include "server/coordinator/coordinator.h"

#include <pthread.h>

#include <new>
#include <thread>
#include <utility>

#include "server/coordinator/engine.h"

namespace freshet {
namespace {

// Under a backlog an epoch gathers for this long, so that its fixed costs vanish.
constexpr std::chrono::milliseconds kGatherTime{50};

// How often outages are looked for, and lag monitors told our position.
constexpr std::chrono::seconds kTick{1};

}  // namespace

struct Coordinator::Impl {
  explicit Impl(const Machinery& given)
      : machinery(given),
        engine(machinery, [this] { inbox.Wake(); }),
        publisher(machinery.store, machinery.clock, engine.Describe()) {}

  // A request cuts the wait short.
  void Gather(bool may_wait) {
    const auto deadline = machinery.clock.Steady() + kGatherTime;
    for (Intake intake = engine.Gather(); may_wait && intake.backlog && !intake.full;
         intake = engine.Gather()) {
      const auto left = deadline - machinery.clock.Steady();
      if (left.count() <= 0 || inbox.HasRequests()) return;
      inbox.Wait(left);
    }
  }

  bool RunEpoch(bool may_wait) {
    if (const std::exception_ptr failure = publisher.failure()) {
      FailAll(failure);
      return false;
    }
    try {
      // Writes that come during a sync then share the next one, and not the one after it.
      if (inbox.HasRequests()) publisher.WaitUntilIdle();
      Requests requests = inbox.Take();
      const bool was_asked = !requests.empty();
      engine.Begin(std::move(requests));
      Gather(may_wait && !was_asked);
      EpochOutcome outcome = engine.Run();
      const bool has_news =
          outcome.commit || !outcome.answers.empty() || outcome.jobs != handed_jobs;
      handed_jobs = outcome.jobs;
      if (has_news) publisher.Hand(std::move(outcome));
      return has_news;
    } catch (const std::exception&) {
      publisher.WaitUntilIdle();
      publisher.Fail(ToSqlError(std::current_exception()));
      return true;
    }
  }

  std::chrono::nanoseconds TimeToSleep() const {
    if (!engine.HasClock()) return kTick;
    const auto now = machinery.clock.Wall();
    return std::chrono::floor<std::chrono::seconds>(now) + std::chrono::seconds(1) - now;
  }

  void Loop(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "coordinator");
    const std::stop_callback wake_to_stop(stop, [this] { inbox.Wake(); });
    auto next_report = machinery.clock.Steady() + kTick;
    while (!stop.stop_requested()) {
      if (machinery.clock.Steady() >= next_report) {
        publisher.WaitUntilIdle();
        if (!publisher.failure()) engine.ReportDurable();
        next_report = machinery.clock.Steady() + kTick;
      }
      if (!RunEpoch(/*may_wait=*/true) && !stop.stop_requested() && !inbox.HasRequests())
        inbox.Wait(TimeToSleep());
    }
  }

  // If this fails, the next start skips some values of sequences, as after a crash.
  void StoreExactPositions() {
    if (!engine.sequences().ReleaseReserves()) return;
    inbox.Add(CommitRequest{}, [](const std::exception_ptr& /*failure*/) {});
    RunEpoch(/*may_wait=*/false);
    publisher.WaitUntilIdle();
  }

  void FailAll(const std::exception_ptr& failure) {
    for (const Answer& answer : engine.TakeUnanswered()) answer.done(failure);
    const Requests requests = inbox.Take();
    for (const auto& start : requests.starts) start.done(failure);
    for (const auto& commit : requests.commits) commit.done(failure);
    for (const auto& flush : requests.flushes) flush.done(failure);
  }

  Machinery machinery;
  Inbox inbox;
  Engine engine;
  Publisher publisher;
  std::shared_ptr<const std::map<RelationId, JobStatus>> handed_jobs;
  std::jthread loop;
};

Coordinator::Coordinator(const Machinery& machinery) : impl_(std::make_unique<Impl>(machinery)) {}

Coordinator::~Coordinator() {
  impl_->loop = {};
  impl_->publisher.WaitUntilIdle();
  if (!impl_->publisher.failure()) impl_->engine.ReportDurable();
  impl_->FailAll(
      std::make_exception_ptr(SqlError(SqlState::kAdminShutdown, "the server is shutting down")));
  impl_->StoreExactPositions();
}

void Coordinator::Start() {
  impl_->publisher.StartThread();
  impl_->loop = std::jthread([this](const std::stop_token& stop) { impl_->Loop(stop); });
}

bool Coordinator::RunEpoch() { return impl_->RunEpoch(/*may_wait=*/false); }

SnapshotPtr Coordinator::Current() const { return impl_->publisher.Current(); }

Readings Coordinator::ReadMeters() const { return impl_->engine.meters().Read(); }

RelationId Coordinator::NewRelationId() { return impl_->engine.NewRelationId(); }

int64_t Coordinator::NewRowIds(size_t count) { return impl_->engine.NewRowIds(count); }

SequenceCounters& Coordinator::sequences() { return impl_->engine.sequences(); }

Watches& Coordinator::watches() { return impl_->engine.watches(); }

void Coordinator::Submit(CommitRequest request, Completion done) {
  impl_->inbox.Add(std::move(request), std::move(done));
}

void Coordinator::Submit(StartRequest request, Completion done) {
  impl_->inbox.Add(std::move(request), std::move(done));
}

void Coordinator::Submit(FlushRequest request, Completion done) {
  impl_->inbox.Add(std::move(request), std::move(done));
}

void Coordinator::Abandon(RelationId id) { impl_->inbox.Abandon(id); }

SqlError ToSqlError(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const SqlError& error) {
    return error;
  } catch (const storage::StorageError& error) {
    using Kind = storage::StorageError::Kind;
    if (error.kind() == Kind::kDiskFull) return {SqlState::kDiskFull, error.what()};
    return {error.kind() == Kind::kDamaged ? SqlState::kDataCorrupted : SqlState::kIoError,
            error.what()};
  } catch (const std::bad_alloc&) {
    return {SqlState::kOutOfMemory, "out of memory"};
  } catch (const std::exception& error) {
    return {SqlState::kInternalError, error.what()};
  }
}

}  // namespace freshet
