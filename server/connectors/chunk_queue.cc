#include "server/connectors/chunk_queue.h"

#include <utility>

namespace freshet {

ChunkQueue::ChunkQueue(MemoryBudget& budget, size_t limit_bytes, std::function<void()> ready)
    : budget_(budget),
      limit_bytes_(limit_bytes),
      reserved_(budget, MemoryUse::kSources),
      ready_(std::move(ready)) {}

bool ChunkQueue::HasRoom(size_t limit_bytes) const {
  if (entries_.empty()) return true;
  return reserved_.bytes() < limit_bytes && !budget_.IsOver(MemoryUse::kSources);
}

void ChunkQueue::Push(SourceChunk chunk) {
  const size_t bytes = chunk.bytes();
  std::unique_lock lock(mutex_);
  drained_.wait(lock, [&] { return HasRoom(limit_bytes_); });
  if (closed_) return;
  entries_.push_back({std::move(chunk), bytes});
  reserved_.Resize(reserved_.bytes() + bytes);
  lock.unlock();
  Announce();
}

void ChunkQueue::Fail(std::exception_ptr error) {
  std::unique_lock lock(mutex_);
  error_ = std::move(error);
  lock.unlock();
  Announce();
}

void ChunkQueue::SetOutage(const std::string& outage) {
  std::unique_lock lock(mutex_);
  if (outage_ == outage) return;
  outage_ = outage;
  lock.unlock();
  Announce();
}

std::optional<SourceChunk> ChunkQueue::TryTake() {
  const std::lock_guard lock(mutex_);
  if (entries_.empty()) {
    if (error_) std::rethrow_exception(error_);
    return std::nullopt;
  }
  Entry entry = std::move(entries_.front());
  entries_.pop_front();
  reserved_.Resize(reserved_.bytes() - entry.bytes);
  // Waking the reader for each chunk would trade threads far more often.
  if (HasRoom(limit_bytes_ / 2)) drained_.notify_one();
  return std::move(entry.chunk);
}

std::string ChunkQueue::Outage() const {
  const std::lock_guard lock(mutex_);
  return outage_;
}

void ChunkQueue::Close() {
  {
    const std::lock_guard lock(ready_mutex_);
    ready_ = nullptr;
  }
  const std::lock_guard lock(mutex_);
  closed_ = true;
  entries_.clear();
  reserved_.Resize(0);
  drained_.notify_one();
}

void ChunkQueue::Announce() {
  const std::lock_guard lock(ready_mutex_);
  if (ready_) ready_();
}

}  // namespace freshet
