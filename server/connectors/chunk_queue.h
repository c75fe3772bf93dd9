// What a reader's thread hands to its owner: decoded chunks, and news of trouble.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "server/connectors/source.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

// Thread-safe. Its chunks count against the sources' share of memory.
class ChunkQueue {
 public:
  // `ready` is called, on the reader's thread, after each Push, Fail and change of outage.
  ChunkQueue(MemoryBudget& budget, size_t limit_bytes, std::function<void()> ready);

  // Waits while the queue is full, or sources are over their share. An empty queue always has room,
  // so that no reader can starve another.
  void Push(SourceChunk chunk);

  // TryTake throws `error` once the chunks before it have been taken.
  void Fail(std::exception_ptr error);
  void SetOutage(const std::string& outage);

  std::optional<SourceChunk> TryTake();
  std::string Outage() const;

  // Drops all chunks, now and from now on. `ready` is not running when this returns, nor again.
  void Close();

 private:
  struct Entry {
    SourceChunk chunk;
    size_t bytes;
  };

  bool HasRoom(size_t limit_bytes) const;
  void Announce();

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
