#include "server/session/lock_table.h"

#include <algorithm>
#include <chrono>

#include "server/session/interrupter.h"

namespace freshet {
namespace {

// A large transaction lets others at the table between slices of this many locks.
constexpr size_t kReleaseSlice = 4096;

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
  size_t count = 0;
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
  if (WouldDeadlock(owner, lock)) {
    throw SqlError(SqlState::kDeadlockDetected, "deadlock detected")
        .WithDetail("This transaction needs a row whose holder is waiting for it in turn.")
        .WithHint("Run the transaction again.");
  }
  queues_[lock].push_back(&owner);
  owner.awaited_ = lock;
  while (!owner.granted_.wait_for(guard, kCancelCheckInterval, [&] { return !owner.awaited_; })) {
    if (cancel.cancelled()) {
      LeaveQueue(owner, lock);
      throw SqlError(SqlState::kQueryCanceled, "canceling statement due to user request");
    }
  }
}

// Each transaction waits for at most one other, so the waits form chains. Only a new wait can close
// a cycle, since whoever is handed a lock has just stopped waiting.
bool LockTable::WouldDeadlock(const LockSet& owner, LockId lock) const {
  const LockSet* holder = holders_.at(lock);
  while (holder != &owner && holder->awaited_) holder = holders_.at(*holder->awaited_);
  return holder == &owner;
}

void LockTable::LeaveQueue(LockSet& owner, LockId lock) {
  const auto queue = queues_.find(lock);
  queue->second.erase(std::ranges::find(queue->second, &owner));
  if (queue->second.empty()) queues_.erase(queue);
  owner.awaited_.reset();
}

void LockTable::Release(std::span<const LockId> locks) {
  const std::lock_guard guard(mutex_);
  for (const LockId lock : locks) {
    const auto queue = queues_.find(lock);
    if (queue == queues_.end()) {
      holders_.erase(lock);
      continue;
    }
    LockSet& next = *queue->second.front();
    holders_[lock] = &next;
    LeaveQueue(next, lock);
    next.granted_.notify_one();
  }
  const bool mostly_empty = holders_.capacity() > 16 * std::max(holders_.size(), kReleaseSlice);
  if (mostly_empty) holders_.rehash(0);
}

LockSet::~LockSet() {
  for (std::span<const LockId> rest = held_; !rest.empty();) {
    const size_t count = std::min(rest.size(), kReleaseSlice);
    table_.Release(rest.first(count));
    rest = rest.subspan(count);
  }
}

size_t LockSet::bytes() const {
  constexpr size_t kTableBytesPerLock = 32;  // A slot of 17 bytes, in a table about half full.
  return held_.capacity() * sizeof(LockId) + held_.size() * kTableBytesPerLock;
}

}  // namespace freshet
