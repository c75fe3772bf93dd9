#include "storage/store/store.h"

#include <spdlog/spdlog.h>

#include <exception>
#include <mutex>
#include <utility>

#include "storage/runtime/check.h"
#include "storage/store/background_thread.h"
#include "storage/store/maintenance.h"
#include "storage/store/run_layer.h"

namespace freshet::storage {
namespace {

constexpr std::chrono::seconds kRetryDelay(5);

RunPtr RunThatDeletes(KeyRange range) {
  RangeSet deleted;
  deleted.Add(std::move(range));
  return std::make_shared<const Run>(EntryBlocks(), std::move(deleted));
}

}  // namespace

struct Store::Impl {
  Impl(const StoreOptions& options, MemoryBudget& budget, const Clock& clock)
      : has_thread(options.background),
        rocksdb_memory(budget, MemoryUse::kRocksDb),
        database(options.directory, options.env, budget.Share(MemoryUse::kRocksDb)),
        bulk_files(database, [this] { thread.Wake(); }),
        log(database, bulk_files),
        keyed(database),
        stacks(keyed.Load(), budget),
        maintenance(stacks, log, keyed, bulk_files, budget, clock) {
    rocksdb_memory.Resize(budget.Share(MemoryUse::kRocksDb));
    Recover();
    if (has_thread) thread.Start([this] { return TryDueWork(); });
  }

  // The thread stops first: the log is about to let go of files that recovery will need, and they
  // must not be taken for garbage.
  ~Impl() {
    keyed.StopReclaiming();
    thread.Stop();
  }

  void Recover() {
    log.Replay(stacks.Current()->number(), [&](const LayersByKeyspace& changes) {
      for (const auto& [keyspace, layers] : changes) {
        for (const LayerPtr& layer : layers) stacks.Stage(keyspace, layer);
      }
      stacks.Seal();
      if (maintenance.Publish()) maintenance.FoldIfLarge();
    });
    bulk_files.ReleaseUnclaimed();
    bulk_files.DeleteGarbage();
  }

  // A failure here loses nothing. If it lasts, writers meet it when memory runs short.
  std::optional<std::chrono::steady_clock::duration> TryDueWork() {
    try {
      return maintenance.RunDueWork();
    } catch (const std::exception& error) {
      spdlog::warn("storage maintenance failed and will be retried: {}", error.what());
      return kRetryDelay;
    }
  }

  const bool has_thread;
  BackgroundThread thread;
  Reservation rocksdb_memory;
  Database database;
  BulkFiles bulk_files;
  CommitLog log;
  KeyedLayout keyed;
  LayerStacks stacks;
  Maintenance maintenance;

  std::mutex commit_mutex;  // Guards `commit_failure`, and is held for a commit.
  std::exception_ptr commit_failure;
};

Store::Store(const StoreOptions& options, MemoryBudget& budget, const Clock& clock)
    : impl_(std::make_unique<Impl>(options, budget, clock)) {}

Store::~Store() = default;

void Store::Stage(KeyspaceId keyspace, RunPtr run) {
  if (run->empty()) return;
  impl_->stacks.Stage(keyspace, std::move(run));
  impl_->maintenance.AfterStage(keyspace);
}

void Store::StageDeleteRange(KeyspaceId keyspace, std::string_view first, std::string_view end) {
  Stage(keyspace, RunThatDeletes({.first = std::string(first), .end = std::string(end)}));
}

void Store::StageDrop(KeyspaceId keyspace) { Stage(keyspace, RunThatDeletes({})); }

void Store::Discard(KeyspaceId keyspace) { impl_->stacks.Discard(keyspace); }

KeyspaceView Store::Head(KeyspaceId keyspace) const { return impl_->stacks.Head(keyspace); }

std::shared_ptr<SealedCommit> Store::Seal() { return impl_->stacks.Seal(); }

VersionPtr Store::Commit(const std::shared_ptr<SealedCommit>& commit) {
  const std::lock_guard lock(impl_->commit_mutex);
  if (impl_->commit_failure) std::rethrow_exception(impl_->commit_failure);
  FRESHET_CHECK(impl_->stacks.IsNextToPublish(*commit), "commits are out of order");

  bool work_is_due = false;
  try {
    impl_->log.Append(Current()->number() + 1, commit->changes);
    work_is_due = impl_->maintenance.Publish();
  } catch (...) {
    impl_->commit_failure = std::current_exception();
    throw;
  }
  if (work_is_due && impl_->has_thread) impl_->thread.Wake();
  if (work_is_due && !impl_->has_thread) impl_->TryDueWork();
  return Current();
}

VersionPtr Store::Current() const { return impl_->stacks.Current(); }

void Store::Fold() {
  impl_->maintenance.Fold();
  impl_->thread.Wake();  // Old Versions may have left it something to reclaim later.
}

void Store::OnFold(std::function<void()> callback) {
  impl_->maintenance.OnFold(std::move(callback));
}

}  // namespace freshet::storage
