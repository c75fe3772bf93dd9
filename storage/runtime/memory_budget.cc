#include "storage/runtime/memory_budget.h"

#include <algorithm>
#include <utility>

namespace freshet {
namespace {

// Code, stacks and library state, which no one reserves.
constexpr size_t kFixedBytes = size_t{32} << 20;

// By MemoryUse, of what is spendable.
constexpr std::array<size_t, 5> kSharePercent = {30, 25, 15, 15, 15};

}  // namespace

size_t MemoryBudget::Spendable() const {
  // A quarter stays back for the allocator's free lists and for batches in flight.
  return (limit_bytes_ - std::min(kFixedBytes, limit_bytes_ / 2)) / 4 * 3;
}

size_t MemoryBudget::TotalUsed() const {
  size_t total = 0;
  for (const auto& used : used_) total += used.load(std::memory_order_relaxed);
  return total;
}

size_t MemoryBudget::Share(MemoryUse use) const {
  return Spendable() / 100 * kSharePercent[static_cast<size_t>(use)];
}

bool MemoryBudget::IsOver(MemoryUse use) const {
  const size_t used = Used(use);
  return used > Share(use) || (used > Share(use) / 4 && TotalUsed() > Spendable());
}

Reservation::Reservation(Reservation&& other) noexcept
    : budget_(other.budget_), use_(other.use_), bytes_(std::exchange(other.bytes_, 0)) {}

Reservation& Reservation::operator=(Reservation&& other) noexcept {
  std::swap(budget_, other.budget_);
  std::swap(use_, other.use_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

Reservation::~Reservation() { Resize(0); }

void Reservation::Resize(size_t bytes) {
  if (bytes == bytes_) return;
  // Unsigned wrap-around makes this a subtraction when the reservation shrinks.
  budget_->used_[static_cast<size_t>(use_)].fetch_add(bytes - bytes_, std::memory_order_relaxed);
  bytes_ = bytes;
}

bool Reservation::TryResize(size_t bytes) {
  if (bytes > bytes_) {
    const size_t growth = bytes - bytes_;
    const bool within_share = budget_->Used(use_) + growth <= budget_->Share(use_);
    if (!within_share && budget_->TotalUsed() + growth > budget_->Spendable()) return false;
  }
  Resize(bytes);
  return true;
}

}  // namespace freshet
