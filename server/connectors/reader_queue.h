// What a reader's threads hand to its owner: decoded items, and news of trouble.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "storage/runtime/memory_budget.h"

namespace freshet {

// For a reader's decoded items, and again for what it has fetched.
inline size_t QueueBytes(const MemoryBudget& budget) {
  constexpr size_t kMegabyte = size_t{1} << 20;
  return std::clamp(budget.Share(MemoryUse::kSources) / 8, kMegabyte, 16 * kMegabyte);
}

// Thread-safe. Each item's bytes() count against the sources' share of memory.
template <typename Item>
class ReaderQueue {
 public:
  // `ready` is called, on the reader's thread, after each Push, Fail and change of outage.
  ReaderQueue(MemoryBudget& budget, size_t limit_bytes, std::function<void()> ready)
      : budget_(budget),
        limit_bytes_(limit_bytes),
        reserved_(budget, MemoryUse::kSources),
        ready_(std::move(ready)) {}

  // Waits while the queue is full, or sources are over their share. An empty queue always has room,
  // so that no reader can starve another.
  void Push(Item item) {
    const size_t bytes = item.bytes();
    std::unique_lock lock(mutex_);
    drained_.wait(lock, [&] { return HasRoom(limit_bytes_); });
    if (closed_) return;
    entries_.push_back({std::move(item), bytes});
    reserved_.Resize(reserved_.bytes() + bytes);
    lock.unlock();
    Announce();
  }

  // TryTake throws `error` once the items before it have been taken.
  void Fail(std::exception_ptr error) {
    std::unique_lock lock(mutex_);
    error_ = std::move(error);
    lock.unlock();
    Announce();
  }

  void SetOutage(const std::string& outage) {
    std::unique_lock lock(mutex_);
    if (outage_ == outage) return;
    outage_ = outage;
    lock.unlock();
    Announce();
  }

  std::optional<Item> TryTake() {
    const std::lock_guard lock(mutex_);
    if (entries_.empty()) {
      if (error_) std::rethrow_exception(error_);
      return std::nullopt;
    }
    Entry entry = std::move(entries_.front());
    entries_.pop_front();
    reserved_.Resize(reserved_.bytes() - entry.bytes);
    // Waking the reader for each item would trade threads far more often.
    if (HasRoom(limit_bytes_ / 2)) drained_.notify_all();
    return std::move(entry.item);
  }

  std::string Outage() const {
    const std::lock_guard lock(mutex_);
    return outage_;
  }

  // Drops all items, now and from now on. `ready` is not running when this returns, nor again.
  void Close() {
    {
      const std::lock_guard lock(ready_mutex_);
      ready_ = nullptr;
    }
    const std::lock_guard lock(mutex_);
    closed_ = true;
    entries_.clear();
    reserved_.Resize(0);
    drained_.notify_all();
  }

 private:
  struct Entry {
    Item item;
    size_t bytes;
  };

  bool HasRoom(size_t limit_bytes) const {
    if (entries_.empty()) return true;
    return reserved_.bytes() < limit_bytes && !budget_.IsOver(MemoryUse::kSources);
  }

  void Announce() {
    const std::lock_guard lock(ready_mutex_);
    if (ready_) ready_();
  }

  MemoryBudget& budget_;
  size_t limit_bytes_;

  mutable std::mutex mutex_;  // Guards the fields from here to closed_.
  std::condition_variable drained_;
  std::deque<Entry> entries_;
  Reservation reserved_;
  std::exception_ptr error_;
  std::string outage_;
  bool closed_ = false;

  // Apart from the other, so that `ready` may take a lock that is held around TryTake.
  std::mutex ready_mutex_;
  std::function<void()> ready_;
};

}  // namespace freshet
