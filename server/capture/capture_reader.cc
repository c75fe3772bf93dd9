#include "server/capture/capture_reader.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "server/capture/table_copier.h"
#include "server/capture/transaction_collector.h"
#include "server/connectors/remedy.h"

namespace freshet {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

// How long a quiet log may keep the loop from a new table, or from a snapshot that has ended.
constexpr milliseconds kQuietWait{50};
constexpr milliseconds kCopyingWait{10};

constexpr milliseconds kExtentInterval{1000};
constexpr milliseconds kFirstRetryPause{100};
constexpr milliseconds kLongestRetryPause{2000};

// An audit holds up the log, so one of many tables is run less often.
constexpr milliseconds kShortestAuditPause{1000};
constexpr milliseconds kLongestAuditPause{30'000};
constexpr int kAuditPauseFactor = 100;

bool IsLasting(const SqlError& error) {
  return error.state() == SqlState::kObjectNotInPrerequisiteState;
}

bool Includes(const std::vector<RelationPtr>& tables, RelationId id) {
  return std::ranges::any_of(tables, [id](const RelationPtr& table) { return table->id == id; });
}

// What a reader shares with its thread, which outlasts it until the thread has ended.
struct CaptureState {
  CaptureState(CaptureRequest given, MemoryBudget& budget, std::function<void()> ready)
      : request(std::move(given)),
        limits{request.scratch, QueueBytes(budget)},
        queue(budget, QueueBytes(budget), std::move(ready)) {
    for (const FollowedTable& table : request.tables) tables[table.table->id] = table;
  }

  CaptureRequest request;  // Its `from` follows what was handed over.
  SpoolLimits limits;
  ReaderQueue<ChangeSet> queue;
  CancelToken cancel;
  std::atomic<LogPlace> durable = 0;
  std::atomic<LogPlace> audit_wanted = 0;

  std::mutex mutex;  // Guards the next three.
  std::map<RelationId, FollowedTable> tables;
  bool tables_changed = false;
  LogExtent extent;

  std::jthread thread;
};

// One connection to the log, for as long as it lasts. A snapshot ends with it, because the changes
// that were held back for that snapshot do too.
class CaptureLoop {
 public:
  explicit CaptureLoop(CaptureState& state)
      : state_(state),
        log_(state.request.database->OpenLog(state.request.from, state.cancel)),
        collector_(state.queue, state.limits, state.request.from) {}

  // Without a last word, the upstream would keep more log while we are stopped, and decode it
  // again.
  ~CaptureLoop() {
    state_.request.from = collector_.handed();
    try {
      log_->Confirm(state_.durable);
    } catch (const SqlError&) {
      return;  // The next connection tells it.
    }
  }

  void Run() {
    FollowTables();
    while (!state_.cancel.cancelled()) {
      log_->Read(collector_, copier_ ? kCopyingWait : kQuietWait);
      if (!copy_has_failed_) state_.queue.SetOutage("");
      collector_.HandOverSoon();
      log_->Confirm(state_.durable);
      Measure();
      if (copier_) WatchCopy();
      if (!collector_.in_transaction()) TendTables();
    }
  }

 private:
  void Measure() {
    if (steady_clock::now() < next_measure_) return;
    const LogExtent extent = log_->Extent();
    next_measure_ = steady_clock::now() + kExtentInterval;
    const std::lock_guard lock(state_.mutex);
    state_.extent = extent;
  }

  void WatchCopy() {
    copy_ = copier_->progress();
    if (copy_.place) collector_.SetCopyPlace(*copy_.place);
  }

  void TendTables() {
    if (copier_ && copy_.failure) FailCopy();
    const bool may_end_copy = copier_ && copy_.is_done && collector_.handed() >= copy_.place;
    if (may_end_copy || IsAuditDue()) Audit();
    std::unique_lock lock(state_.mutex);
    for (const RelationId halted : collector_.TakeHalted()) Forget(halted);
    lock.unlock();
    if (copier_ && may_end_copy) EndCopy();
    lock.lock();
    const bool changed = state_.tables_changed;
    lock.unlock();
    if (changed) FollowTables();
  }

  bool IsAuditDue() const {
    const LogPlace wanted = state_.audit_wanted;
    if (audited_ < wanted && wanted <= collector_.handed()) return true;
    return audited_ < collector_.handed() && steady_clock::now() >= next_audit_;
  }

  void Audit() {
    std::vector<AuditedTable> tables;
    std::unique_lock lock(state_.mutex);
    tables.reserve(state_.tables.size());
    for (const auto& [id, followed] : state_.tables)
      tables.push_back({followed.table, {followed.note}});
    lock.unlock();
    const steady_clock::time_point start = steady_clock::now();
    log_->Audit(tables);
    const auto pause =
        kAuditPauseFactor * std::chrono::ceil<milliseconds>(steady_clock::now() - start);
    for (const AuditedTable& audited : tables) {
      if (audited.halt) {
        HaltIfCollected(audited.table->id, *audited.halt);
      } else {
        TakeNote(audited.table->id, audited.note);
      }
    }
    audited_ = collector_.handed();
    state_.queue.Push({.audited = audited_});
    next_audit_ = steady_clock::now() + std::clamp(pause, kShortestAuditPause, kLongestAuditPause);
  }

  // A copy that is under way may be older than what the audit saw, so it starts again.
  void TakeNote(RelationId table, const TableNote& note) {
    std::unique_lock lock(state_.mutex);
    const auto followed = state_.tables.find(table);
    if (followed == state_.tables.end()) return;
    if (std::exchange(followed->second.note, note.text) == note.text && !note.needs_copy) return;
    if (note.needs_copy) followed->second.needs_copy = state_.tables_changed = true;
    lock.unlock();
    if (note.needs_copy && Includes(copied_, table)) AbandonCopy();
    if (note.needs_copy) collector_.Remove(table);
    auto spool = std::make_unique<ChangeSpool>(SpoolLimits());
    spool->Add({table, note}, LogPlace());
    state_.queue.Push({.changes = std::move(spool)});
  }

  void Forget(RelationId table) {
    state_.tables.erase(table);
    state_.tables_changed = true;
  }

  // The rest of the snapshot's tables start again with a new one.
  void FailCopy() {
    try {
      std::rethrow_exception(copy_.failure);
    } catch (const SqlError& error) {
      if (IsLasting(error) && !copy_.table) throw;
      if (IsLasting(error)) {
        HaltIfCollected(*copy_.table, error);
      } else {
        state_.queue.SetOutage(WithRemedy(error));
        copy_has_failed_ = true;
        next_copy_ = steady_clock::now() + kLongestRetryPause;
      }
    }
    AbandonCopy();
  }

  // One that still waits for its snapshot is checked when that is read.
  void HaltIfCollected(RelationId table, const SqlError& cause) {
    if (Includes(collector_.tables(), table)) collector_.Halt(table, cause);
    collector_.HandOverSoon();
  }

  void AbandonCopy() {
    copier_.reset();
    for (const RelationPtr& table : std::exchange(copied_, {})) collector_.Remove(table->id);
    const std::lock_guard lock(state_.mutex);
    state_.tables_changed = true;
  }

  void EndCopy() {
    copier_.reset();
    collector_.EndCopy();
    copy_has_failed_ = false;
    const std::lock_guard lock(state_.mutex);
    for (const RelationPtr& table : std::exchange(copied_, {})) {
      if (state_.tables.contains(table->id)) state_.tables.at(table->id).needs_copy = false;
    }
    state_.tables_changed = true;
  }

  void FollowTables() {
    std::unique_lock lock(state_.mutex);
    const std::map<RelationId, FollowedTable> wanted = state_.tables;
    const bool may_copy = steady_clock::now() >= next_copy_;
    state_.tables_changed = !may_copy;
    lock.unlock();

    const auto is_wanted = [&](const RelationPtr& table) { return wanted.contains(table->id); };
    for (const RelationPtr& table : collector_.tables()) {
      if (!is_wanted(table)) collector_.Remove(table->id);
    }
    if (copier_ && std::ranges::none_of(copied_, is_wanted)) AbandonCopy();

    std::vector<RelationPtr> waiting;
    for (const auto& [id, followed] : wanted) {
      if (followed.needs_copy) {
        waiting.push_back(followed.table);
      } else {
        log_->Recall(id, followed.note);
        collector_.Add(followed.table);
      }
    }
    if (waiting.empty()) copy_has_failed_ = false;
    if (!copier_ && !waiting.empty() && may_copy) StartCopy(std::move(waiting));
    log_->Follow(collector_.tables());
  }

  // The log is told first, so that it misses nothing that the snapshot does not hold.
  void StartCopy(std::vector<RelationPtr> tables) {
    copied_ = std::move(tables);
    copy_ = {};
    collector_.StartCopy(copied_);
    copier_.emplace(*state_.request.database, copied_, state_.queue);
  }

  CaptureState& state_;
  std::unique_ptr<UpstreamLog> log_;
  TransactionCollector collector_;
  steady_clock::time_point next_measure_;
  steady_clock::time_point next_audit_;
  LogPlace audited_ = 0;

  std::optional<TableCopier> copier_;
  std::vector<RelationPtr> copied_;
  TableCopier::Progress copy_;
  bool copy_has_failed_ = false;  // Its outage is shown until a copy succeeds.
  steady_clock::time_point next_copy_;
};

void Capture(CaptureState& state, const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "capture");
  std::condition_variable_any never;
  milliseconds pause = kFirstRetryPause;
  while (!stop.stop_requested()) {
    const LogPlace from = state.request.from;
    try {
      CaptureLoop(state).Run();
    } catch (const SqlError& error) {
      if (IsLasting(error))
        return state.queue.Fail(
            std::make_exception_ptr(SqlError(error.state(), WithRemedy(error))));
      state.queue.SetOutage(WithRemedy(error));
    } catch (const std::exception&) {
      return state.queue.Fail(std::current_exception());
    }
    pause = state.request.from > from ? kFirstRetryPause : std::min(2 * pause, kLongestRetryPause);
    std::unique_lock lock(state.mutex);
    never.wait_for(lock, stop, pause, [] { return false; });
  }
}

class CaptureReader final : public ChangeReader {
 public:
  CaptureReader(std::shared_ptr<CaptureState> state, Reaper& reaper)
      : state_(std::move(state)), reaper_(reaper) {
    state_->thread =
        std::jthread([&state = *state_](const std::stop_token& stop) { Capture(state, stop); });
  }

  ~CaptureReader() override {
    state_->queue.Close();
    state_->thread.request_stop();
    state_->cancel.Cancel();
    reaper_.Release(std::move(state_));
  }

  void Follow(FollowedTable table) override {
    const std::lock_guard lock(state_->mutex);
    const RelationId id = table.table->id;
    state_->tables.try_emplace(id, std::move(table));
    state_->tables_changed = true;
  }

  void Unfollow(RelationId table) override {
    const std::lock_guard lock(state_->mutex);
    state_->tables.erase(table);
    state_->tables_changed = true;
  }

  std::optional<ChangeSet> TryTake() override { return state_->queue.TryTake(); }
  std::string Outage() const override { return state_->queue.Outage(); }

  LogExtent Extent() const override {
    const std::lock_guard lock(state_->mutex);
    return state_->extent;
  }

  void RequestAudit(LogPlace place) override {
    state_->audit_wanted = std::max<LogPlace>(state_->audit_wanted, place);
  }

  void ReportDurable(LogPlace place) override { state_->durable = place; }

 private:
  std::shared_ptr<CaptureState> state_;
  Reaper& reaper_;
};

}  // namespace

std::unique_ptr<ChangeReader> OpenCaptureReader(CaptureRequest request, MemoryBudget& budget,
                                                Reaper& reaper, std::function<void()> ready) {
  return std::make_unique<CaptureReader>(
      std::make_shared<CaptureState>(std::move(request), budget, std::move(ready)), reaper);
}

}  // namespace freshet
