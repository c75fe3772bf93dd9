#include "server/delivery/delivery.h"

#include <fmt/core.h>
#include <pthread.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <future>
#include <utility>

#include "server/connectors/remedy.h"
#include "server/delivery/sink_batches.h"
#include "sql/catalog/job_marks.h"
#include "sql/catalog/keyspaces.h"
#include "sql/catalog/references.h"

namespace freshet {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

constexpr milliseconds kFirstPause{100};
constexpr milliseconds kLongestPause{5000};

// Going on would lose or repeat changes.
struct PositionMismatch {
  std::string cause;
};

// A writer is made for a sink's columns, and for all that was found for it but the mark of a pause.
bool WritesAlike(const Relation& before, const Relation& after) {
  return ConnectsAlike(before, after) && before.layout.types == after.layout.types &&
         (before.feed.found == after.feed.found || IsPaused(before) != IsPaused(after));
}

// The last epoch of a transaction that begins after `after`, and takes all up to `whole` at least.
Epoch TransactionEnd(const storage::KeyspaceView& log, const History& history, Epoch whole,
                     size_t limit_bytes) {
  if (history.bytes <= limit_bytes) return history.last_change;
  Epoch last = 0;
  size_t bytes = 0;
  for (LoggedChanges changes(log, std::max(history.since, whole)); !changes.at_end();
       changes.Next()) {
    if (bytes >= limit_bytes && changes.epoch() != last) return last;
    last = changes.epoch();
    bytes += changes.stored_bytes();
  }
  return history.last_change;
}

}  // namespace

template <typename Change>
void Delivery::Update(const Change& change) {
  const std::lock_guard lock(mutex_);
  change();
  changed_.notify_all();
}

// One writer, for as long as it lasts.
class Delivery::Connection final : private Outages {
 public:
  Connection(Delivery& delivery, RelationPtr sink)
      : delivery_(delivery),
        context_(delivery.context_),
        sink_(std::move(sink)),
        ledger_(context_.coordinator.Current()->version->Keyspace(DeliveryKeyspace(sink_->id)),
                context_.clock),
        target_(context_.target_of(sink_)),
        habits_(target_->habits()) {}

  void Run() {
    if (!Refresh()) return;
    writer_ = target_->Open(delivery_.cancel_);
    Reconcile(writer_->StoredPosition());
    if (!sink_->feed.sends_snapshot && Refresh() && history_.since < history_.created)
      Report(history_.created, nullptr);
    while (Refresh()) {
      if (history_.last_change <= history_.since) NoteSuccess();
      if (const auto due = DueTime(); due > steady_clock::now()) {
        log_ = {};
        Sleep(due);
        continue;
      }
      const steady_clock::time_point start = steady_clock::now();
      const uint64_t rows_before = ledger_.totals().rows;
      Deliver();
      next_start_ = start + IntervalAfter(ledger_.totals().rows - rows_before, start);
      NoteSuccess();
    }
  }

 private:
  // False when there will never be anything more to deliver.
  bool Refresh() {
    const SnapshotPtr snapshot = context_.coordinator.Current();
    // The rows of a new definition can be seen here before the catalog's watch tells of it.
    const RelationPtr listed = snapshot->catalog->Find(sink_->id);
    if (listed != nullptr && listed != std::exchange(listed_, listed))
      delivery_.Redefine(WithReferences(*listed, *snapshot->catalog));
    delivery_.cancel_.ThrowIfCancelled();
    const std::optional<History> history = ReadHistory(*snapshot->version, sink_->id);
    if (!history || !history->failure.empty()) return false;
    history_ = *history;
    log_ = snapshot->version->Keyspace(ChangeLogKeyspace(sink_->id));
    delivery_.Update([this] { delivery_.delivered_ = history_.since; });
    return true;
  }

  void Reconcile(std::optional<Epoch> stored) {
    const DeliveryTotals& totals = ledger_.totals();
    if (stored && *stored < totals.committed)
      throw PositionMismatch{"the target no longer holds all that it was sent, as after a restore"};
    if (stored > history_.since) {
      const LoggedChanges there(log_, *stored - 1);
      if (there.at_end() || there.epoch() != *stored)
        throw PositionMismatch{"the target holds changes that this data directory does not"};
    }
    const Epoch delivered = std::max(stored.value_or(0), history_.since);
    if (delivered > history_.since || (totals.attempt != 0 && totals.attempt <= delivered))
      Report(delivered, ledger_.RecordCommit(delivered));
  }

  milliseconds IntervalAfter(uint64_t rows, steady_clock::time_point start) {
    constexpr double kRateForEachMillisecond = 200;
    const std::chrono::duration<double> gathered = std::max<steady_clock::duration>(
        start - std::exchange(last_start_, start), milliseconds(1));
    const double rate = static_cast<double>(rows) / gathered.count();
    const milliseconds busy(static_cast<int64_t>(rate / kRateForEachMillisecond));
    return std::max(habits_.interval, std::min(busy, habits_.busy_interval));
  }

  steady_clock::time_point DueTime() const {
    if (history_.last_change <= history_.since) return steady_clock::time_point::max();
    const std::lock_guard lock(delivery_.mutex_);
    const bool is_urgent =
        delivery_.hurried_to_ > history_.since || history_.bytes >= habits_.transaction_bytes;
    return is_urgent ? steady_clock::time_point() : next_start_;
  }

  void Sleep(steady_clock::time_point until) {
    std::unique_lock lock(delivery_.mutex_);
    const auto latest = std::min(until, steady_clock::now() + std::chrono::hours(1));
    delivery_.changed_.wait_until(lock, latest,
                                  [this] { return std::exchange(delivery_.has_news_, false); });
  }

  Epoch ChooseEnd() {
    if (habits_.repeats_attempts && ledger_.totals().attempt != 0) {
      // Throws if the server has stopped writing, when these changes would be sent without end.
      Report(history_.since, nullptr);
      return ledger_.totals().attempt;
    }
    // Part of an append-only snapshot takes nothing back later.
    const Epoch whole = sink_->layout.append_only ? 0 : history_.created;
    const Epoch last = TransactionEnd(log_, history_, whole, habits_.transaction_bytes);
    if (habits_.repeats_attempts) Report(history_.since, ledger_.RecordAttempt(last));
    return last;
  }

  void Deliver() {
    const Epoch last = ChooseEnd();
    LoggedChanges log(std::exchange(log_, {}), history_.since);
    writer_->Begin(last, *this);
    uint64_t rows = 0;
    SinkBatches(*sink_, history_.created, habits_.merges_versions, context_.budget,
                context_.scratch, delivery_.cancel_)
        .Read(log, last, [&](const SinkBatch& batch) {
          writer_->Write(batch, ledger_);
          rows += batch.changes.size() - std::ranges::count(batch.changes, RowChange::kBefore);
        });
    DeliveryTotals& totals = ledger_.totals();
    if (rows == 0) return Report(last, ledger_.RecordCommit(totals.committed));

    writer_->Finish(ledger_);
    rows -= std::min(rows, ledger_.newly_refused());
    if (ledger_.HasNews()) Report(history_.since, ledger_.RecordAttempt(last));
    totals.bytes += writer_->Commit(last);
    totals.rows += rows;
    totals.failures = delivery_.status().failures;
    const DeliveryReport report{sink_->id, last, ledger_.RecordCommit(last)};
    if (!writer_->CommitWith(report)) Report(last, report.run);
  }

  void Report(Epoch delivered, storage::RunPtr run) {
    const auto outcome = std::make_shared<std::promise<std::exception_ptr>>();
    context_.coordinator.Submit(
        CommitRequest{.deliveries = {{sink_->id, delivered, std::move(run)}}},
        [outcome](std::exception_ptr failure) { outcome->set_value(std::move(failure)); });
    if (const std::exception_ptr failure = outcome->get_future().get())
      std::rethrow_exception(failure);
  }

  // A writer that retries by itself must not go on once its sink has been given up.
  void Add(const SqlError& failure) override {
    const auto history = ReadHistory(*context_.coordinator.Current()->version, sink_->id);
    if (!history || !history->failure.empty()) throw SqlError(failure);
    delivery_.NoteFailure(failure);
  }

  void End() override { NoteSuccess(); }

  void NoteSuccess() {
    delivery_.Update([this] { delivery_.status_.is_failing = false; });
  }

  Delivery& delivery_;
  const DeliveryContext& context_;
  RelationPtr sink_;
  RelationPtr listed_;  // As the catalog last had it.
  Ledger ledger_;
  std::unique_ptr<SinkTarget> target_;
  SinkHabits habits_;
  std::unique_ptr<SinkWriter> writer_;

  History history_;
  storage::KeyspaceView log_;
  steady_clock::time_point last_start_ = steady_clock::now();
  steady_clock::time_point next_start_;
};

Delivery::Delivery(RelationPtr sink, const DeliveryContext& context)
    : context_(context), id_(sink->id), sink_(std::move(sink)), thread_([this] { Run(); }) {}

void Delivery::Run() {
  pthread_setname_np(pthread_self(), "sink");
  const Watch watch(context_.coordinator.watches(), id_,
                    [this] { Update([this] { has_news_ = true; }); });
  milliseconds pause = kFirstPause;
  for (std::unique_lock lock(mutex_); !is_stopped_;) {
    cancel_.Reset();
    is_hurried_ = false;
    const RelationPtr sink = sink_;
    lock.unlock();
    try {
      return Connection(*this, sink).Run();
    } catch (const PositionMismatch& mismatch) {
      NoteFailure(SqlError(SqlState::kObjectNotInPrerequisiteState, mismatch.cause)
                      .WithHint("Drop the sink, empty its target and create it again."));
      Update([this] { status_.is_halted = !cancel_.cancelled(); });
    } catch (const std::exception&) {
      pause = status().is_failing ? std::min(2 * pause, kLongestPause) : kFirstPause;
      if (!cancel_.cancelled()) NoteFailure(ToSqlError(std::current_exception()));
    }
    lock.lock();
    // The wrong target may have been named by mistake, which another ALTER corrects.
    changed_.wait(lock, [this] { return !status_.is_halted || is_stopped_; });
    changed_.wait_for(lock, pause, [this] { return is_hurried_ || cancel_.cancelled(); });
  }
}

void Delivery::NoteFailure(const SqlError& error) {
  const uint64_t stored_failures =
      DeliveryTotals::Read(context_.coordinator.Current()->version->Keyspace(DeliveryKeyspace(id_)))
          .failures;
  const std::string cause = WithRemedy(error);
  Update([&] {
    if (!status_.is_failing) spdlog::warn("sink \"{}\" could not deliver: {}", sink_->name, cause);
    status_.is_failing = true;
    status_.last_error = cause;
    status_.failures = std::max(status_.failures, stored_failures) + 1;
  });
}

void Delivery::Stop() {
  Update([this] {
    is_stopped_ = has_news_ = true;
    cancel_.Cancel();
  });
}

void Delivery::Redefine(RelationPtr sink) {
  Update([&] {
    if (!WritesAlike(*sink_, *sink)) {
      cancel_.Cancel();
      status_.is_halted = false;
    }
    sink_ = std::move(sink);
    has_news_ = true;
  });
}

void Delivery::Hurry(Epoch epoch) {
  Update([&] {
    hurried_to_ = std::max(hurried_to_, epoch);
    is_hurried_ = has_news_ = true;
  });
}

bool Delivery::AwaitDelivered(Epoch epoch, milliseconds timeout) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, timeout, [&] { return delivered_ >= epoch; });
}

DeliveryStatus Delivery::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

}  // namespace freshet
