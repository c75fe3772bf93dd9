#include "server/session/lock_table.h"

#include <algorithm>
#include <chrono>
#include <set>

#include "server/session/interrupter.h"

namespace freshet {
namespace {

// A large transaction lets others at the table between slices of this many locks.
constexpr size_t kReleaseSlice = 4096;

LockId TableLock(RelationId table) { return RowLock(table, 0); }

SqlError Cancelled() {
  return {SqlState::kQueryCanceled, "canceling statement due to user request"};
}

}  // namespace

LockId RowLock(RelationId table, uint64_t key_hash) {
  constexpr uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;
  return LockId{key_hash + static_cast<uint32_t>(table) * kOddMultiplier};
}

size_t LockTable::held() const {
  const std::lock_guard guard(mutex_);
  return holders_.size();
}

size_t LockTable::waiting() const {
  const std::lock_guard guard(mutex_);
  size_t count = owners_waiting_;
  for (const auto& [lock, queue] : queues_) count += queue.size();
  return count;
}

void LockTable::Acquire(LockSet& owner, std::span<const LockId> locks, const CancelToken& cancel) {
  // Reserved first, so that no lock is taken that the owner then fails to record.
  const size_t needed = owner.held_.size() + locks.size();
  if (needed > owner.held_.capacity()) owner.held_.reserve(needed + needed / 2);

  std::unique_lock guard(mutex_);
  for (const LockId lock : locks) {
    const auto [entry, was_free] = holders_.try_emplace(lock, &owner);
    if (!was_free) {
      if (entry->second == &owner) continue;
      Wait(owner, lock, guard, cancel);
    }
    owner.held_.push_back(lock);
  }
}

void LockTable::Wait(LockSet& owner, LockId lock, std::unique_lock<std::mutex>& guard,
                     const CancelToken& cancel) {
  owner.awaited_ = lock;
  CheckForDeadlock(owner);
  queues_[lock].push_back(&owner);
  while (!owner.granted_.wait_for(guard, kCancelCheckInterval, [&] { return !owner.awaited_; })) {
    if (cancel.cancelled()) {
      LeaveQueue(owner, lock);
      throw Cancelled();
    }
  }
}

// Only a new wait can close a cycle, since whoever is handed a lock has just stopped waiting.
void LockTable::CheckForDeadlock(LockSet& owner) {
  std::vector<const LockSet*> unvisited = {&owner};
  std::set<const LockSet*> reached;
  const auto reach = [&](const LockSet* blocker) {
    if (reached.insert(blocker).second) unvisited.push_back(blocker);
  };
  while (!unvisited.empty() && !reached.contains(&owner)) {
    const LockSet* waiter = unvisited.back();
    unvisited.pop_back();
    if (waiter->awaited_) reach(holders_.at(*waiter->awaited_));
    if (!waiter->awaited_sharers_ || !sharers_.contains(*waiter->awaited_sharers_)) continue;
    for (const LockSet* sharer : sharers_.at(*waiter->awaited_sharers_)) {
      if (sharer != waiter) reach(sharer);
    }
  }
  if (!reached.contains(&owner)) return;
  owner.awaited_.reset();
  owner.awaited_sharers_.reset();
  throw SqlError(SqlState::kDeadlockDetected, "deadlock detected")
      .WithDetail("This transaction needs a lock whose holder is waiting for it in turn.")
      .WithHint("Run the transaction again.");
}

void LockTable::Share(LockSet& owner, RelationId table, const CancelToken& cancel) {
  owner.shared_tables_.reserve(owner.shared_tables_.size() + 1);
  const LockId lock = TableLock(table);
  std::unique_lock guard(mutex_);
  if (const auto holder = holders_.find(lock);
      holder != holders_.end() && holder->second != &owner) {
    Wait(owner, lock, guard, cancel);
    HandOn(lock);
  }
  sharers_[table].push_back(&owner);
  owner.shared_tables_.push_back(table);
}

void LockTable::WaitForSharers(LockSet& owner, RelationId table, const CancelToken& cancel) {
  const auto is_alone = [&] {
    const auto sharers = sharers_.find(table);
    return sharers == sharers_.end() || sharers->second == std::vector{&owner};
  };
  std::unique_lock guard(mutex_);
  owner.awaited_sharers_ = table;
  CheckForDeadlock(owner);
  ++owners_waiting_;
  while (!is_alone() && !cancel.cancelled()) owner.granted_.wait_for(guard, kCancelCheckInterval);
  --owners_waiting_;
  owner.awaited_sharers_.reset();
  if (!is_alone()) throw Cancelled();
}

void LockTable::StopSharing(LockSet& owner) {
  const std::lock_guard guard(mutex_);
  for (const RelationId table : owner.shared_tables_) {
    const auto sharers = sharers_.find(table);
    std::erase(sharers->second, &owner);
    if (sharers->second.empty()) sharers_.erase(sharers);
    if (const auto holder = holders_.find(TableLock(table)); holder != holders_.end())
      holder->second->granted_.notify_one();
  }
}

void LockTable::LeaveQueue(LockSet& owner, LockId lock) {
  const auto queue = queues_.find(lock);
  queue->second.erase(std::ranges::find(queue->second, &owner));
  if (queue->second.empty()) queues_.erase(queue);
  owner.awaited_.reset();
}

void LockTable::HandOn(LockId lock) {
  const auto queue = queues_.find(lock);
  if (queue == queues_.end()) {
    holders_.erase(lock);
    return;
  }
  LockSet& next = *queue->second.front();
  holders_[lock] = &next;
  LeaveQueue(next, lock);
  next.granted_.notify_one();
}

void LockTable::Release(std::span<const LockId> locks) {
  const std::lock_guard guard(mutex_);
  for (const LockId lock : locks) HandOn(lock);
  const bool mostly_empty = holders_.capacity() > 16 * std::max(holders_.size(), kReleaseSlice);
  if (mostly_empty) holders_.rehash(0);
}

LockSet::~LockSet() {
  ReleaseAllBut(0);
  if (!shared_tables_.empty()) table_.StopSharing(*this);
}

bool LockSet::ShareTable(RelationId table, const CancelToken& cancel) {
  if (OwnsTable(table) || std::ranges::count(shared_tables_, table) > 0) return false;
  table_.Share(*this, table, cancel);
  return true;
}

bool LockSet::OwnTable(RelationId table, const CancelToken& cancel) {
  if (OwnsTable(table)) return false;
  CloseTable(table, cancel);
  table_.WaitForSharers(*this, table, cancel);
  owned_tables_.push_back(table);
  return true;
}

void LockSet::CloseTable(RelationId table, const CancelToken& cancel) {
  const LockId lock = TableLock(table);
  Acquire({&lock, 1}, cancel);
}

bool LockSet::OwnsTable(RelationId table) const {
  return std::ranges::count(owned_tables_, table) > 0;
}

void LockSet::ReleaseAllBut(size_t first_count) {
  for (auto rest = std::span(held_).subspan(first_count); !rest.empty();) {
    const size_t count = std::min(rest.size(), kReleaseSlice);
    table_.Release(rest.first(count));
    rest = rest.subspan(count);
  }
  held_.resize(first_count);
}

size_t LockSet::bytes() const {
  constexpr size_t kTableBytesPerLock = 32;  // A slot of 17 bytes, in a table about half full.
  return held_.capacity() * sizeof(LockId) + held_.size() * kTableBytesPerLock;
}

}  // namespace freshet
