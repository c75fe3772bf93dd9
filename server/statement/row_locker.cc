#include "server/statement/row_locker.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <string_view>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/statement/key_guard.h"
#include "server/statement/session_state.h"
#include "server/statement/start_over.h"
#include "server/statement/table_locks.h"
#include "sql/binder/bind_locking.h"
#include "sql/catalog/keyspaces.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

// The rows of one table that a batch was made from.
struct Targets {
  const RowLocking& locking;
  RelationPtr table;
  HashedKeys keys;
};

// False if the row is to be skipped.
bool LockOne(const Targets& targets, uint32_t row, const StatementContext& context) {
  const RowLocking& locking = targets.locking;
  const LockId lock = RowLock(locking.table, targets.keys.hashes[row]);
  LockSet& locks = context.transaction.locks();
  if (locking.wait == LockWait::kWait) {
    LockRows(*targets.table, {&lock, 1}, context, locking.mode);
    return true;
  }
  if (locks.OwnsTable(locking.table) || locks.TryAcquire(lock, locking.mode)) return true;
  if (locking.wait == LockWait::kSkipLocked) return false;
  throw SqlError(
      SqlState::kLockNotAvailable,
      fmt::format("could not obtain lock on row in relation \"{}\"", targets.table->name));
}

bool IsStale(const Targets& targets, std::span<const uint32_t> rows, const Snapshot& newest,
             const StatementContext& context) {
  std::vector<std::string_view> keys;
  keys.reserve(rows.size());
  for (const uint32_t row : rows) keys.push_back(targets.keys.keys[row]);
  const RelationId table = targets.locking.table;
  if (!HasChangedSince(context.view, newest, table, keys)) return false;
  if (targets.locking.mode != LockMode::kForKeyShare) return true;

  // This mode lets others go on changing the row, so all that counts is that it is still there.
  size_t found = 0;
  context.transaction.LockedRows(newest, table)
      .MultiGet(keys, [&found](size_t /*index*/, std::string_view /*row*/) { ++found; });
  return found < keys.size();
}

class HeldRows final : public BatchStream {
 public:
  HeldRows(BatchStream& rows, MemoryBudget& budget) : memory_(budget, MemoryUse::kQueries) {
    while (std::optional<Batch> batch = rows.Next()) {
      bytes_ += batch->bytes();
      if (!memory_.TryResize(bytes_)) {
        throw SqlError(SqlState::kOutOfMemory, "out of memory")
            .WithDetail("The result of a query that locks rows is held until all are locked.")
            .WithHint("Lock fewer rows at a time, or start the server with a larger --memory.");
      }
      batches_.push_back(std::move(*batch));
    }
  }

  std::optional<Batch> Next() override {
    if (batches_.empty()) return std::nullopt;
    Batch batch = std::move(batches_.front());
    batches_.pop_front();
    return batch;
  }

 private:
  Reservation memory_;
  size_t bytes_ = 0;
  std::deque<Batch> batches_;
};

}  // namespace

bool LocksRows(const Plan& plan) {
  const auto* limit = std::get_if<Limit>(&plan.node);
  return (limit != nullptr && !limit->locking.empty()) ||
         std::ranges::any_of(plan.inputs, LocksRows);
}

void PrepareRowLocks(const Plan& plan, const StatementContext& context) {
  for (const Plan& input : plan.inputs) PrepareRowLocks(input, context);
  const auto* limit = std::get_if<Limit>(&plan.node);
  if (limit == nullptr) return;
  for (const RowLocking& locking : limit->locking) {
    if (context.session.settings.read_only() &&
        !context.view.catalog->Find(locking.table)->temporary) {
      throw SqlError(SqlState::kReadOnlySqlTransaction,
                     fmt::format("cannot execute SELECT {} in a read-only transaction",
                                 LockingClauseName(locking.mode)));
    }
    const bool is_new = context.transaction.locks().LockWholeTable(
        locking.table, LockMode::kRowShare, context.cancel);
    if (!is_new || context.transaction.keeps_snapshot()) continue;
    // Whoever held the table may have altered it.
    const CatalogPtr& seen = context.view.snapshot->catalog;
    if (context.services.coordinator.Current()->catalog != seen) StartOver(context);
  }
}

std::vector<uint32_t> LockSelectedRows(std::span<const RowLocking> lockings, const Batch& rows,
                                       const StatementContext& context) {
  std::vector<Targets> all;
  all.reserve(lockings.size());
  for (const RowLocking& locking : lockings) {
    all.push_back(
        {locking, context.view.catalog->Find(locking.table), HashedKeys(rows, locking.key)});
  }

  LockSet& locks = context.transaction.locks();
  const size_t held_before = locks.size();
  std::vector<uint32_t> locked;
  for (uint32_t row = 0; row < rows.size(); ++row) {
    const size_t held = locks.size();
    const auto lock = [&](const Targets& targets) { return LockOne(targets, row, context); };
    if (std::ranges::all_of(all, lock)) {
      locked.push_back(row);
    } else {
      locks.ReleaseAllBut(held);
    }
  }
  if (locked.empty()) return locked;
  context.transaction.Reserve(0);

  const SnapshotPtr newest = context.services.coordinator.Current();
  for (const Targets& targets : all) {
    if (!IsStale(targets, locked, *newest, context)) continue;
    // One who has waited keeps the locks for the next run. One who skips would hide rows by that.
    if (targets.locking.wait == LockWait::kSkipLocked) locks.ReleaseAllBut(held_before);
    StartOver(context);
  }
  return locked;
}

void HoldResult(StatementResult& result, MemoryBudget& budget) {
  if (result.more) result.more = std::make_unique<HeldRows>(*result.more, budget);
}

}  // namespace freshet
