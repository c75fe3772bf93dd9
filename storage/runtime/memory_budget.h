// The one account of the process's memory. Everything that can grow reserves from it, and shrinks,
// spills, waits or fails when its use is over its share.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace freshet {

enum class MemoryUse : uint8_t {
  kStateCache,  // Operators' hash tables. Over its share: evict.
  kRuns,        // Changes not yet folded into RocksDB. Over its share: fold, and hold up writers.
  kRocksDb,     // Block cache, indexes, filters and memtables. Sized to its share.
  kSources,     // Kafka's queues and decoded batches. Over its share: stop fetching.
  kQueries,     // Sorts, hash tables and uncommitted writes. Borrows what the others leave free.
};

// Thread-safe.
class MemoryBudget {
 public:
  explicit MemoryBudget(size_t limit_bytes) : limit_bytes_(limit_bytes) {}

  size_t limit_bytes() const { return limit_bytes_; }
  size_t Share(MemoryUse use) const;
  size_t Used(MemoryUse use) const {
    return used_[static_cast<size_t>(use)].load(std::memory_order_relaxed);
  }

  // Whether `use` should give memory back: it is past its share, or queries have borrowed that.
  bool IsOver(MemoryUse use) const;

 private:
  friend class Reservation;
  size_t Spendable() const;
  size_t TotalUsed() const;

  size_t limit_bytes_;
  std::array<std::atomic<size_t>, 5> used_{};
};

// Bytes counted against a budget until this is destroyed. The budget outlives it.
class Reservation {
 public:
  Reservation() = default;
  Reservation(MemoryBudget& budget, MemoryUse use) : budget_(&budget), use_(use) {}
  Reservation(Reservation&& other) noexcept;
  Reservation& operator=(Reservation&& other) noexcept;
  ~Reservation();

  size_t bytes() const { return bytes_; }

  // Records memory that is taken already.
  void Resize(size_t bytes);

  // Refuses to grow when the use would be past its share and the budget has nothing left to lend.
  [[nodiscard]] bool TryResize(size_t bytes);

 private:
  MemoryBudget* budget_ = nullptr;
  MemoryUse use_ = MemoryUse::kQueries;
  size_t bytes_ = 0;
};

}  // namespace freshet
