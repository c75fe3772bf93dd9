// Chooses how many bytes a reader asks a broker for. What a fetch takes in memory cannot be told
// from its size: librdkafka decompresses all of it at once, and describes each record in a few
// hundred bytes. So fetches start small, and follow what the last ones took.
#pragma once

#include <chrono>
#include <cstddef>

namespace freshet {

class FetchSizer {
 public:
  static constexpr size_t kLeastBytes = size_t{16} << 10;

  // Larger fetches no longer fit the CPU's cache, and are slower to read.
  static constexpr size_t kMostBytes = size_t{1} << 20;

  // `target_bytes` is what a full queue of fetched records should take.
  explicit FetchSizer(size_t target_bytes);

  size_t fetch_bytes() const { return fetch_bytes_; }

  // Notes what a full queue took. True if the size has changed, which is rare because it takes a
  // new consumer.
  bool Adjust(size_t taken_bytes, std::chrono::steady_clock::time_point now);

 private:
  size_t target_bytes_;
  size_t fetch_bytes_;
  std::chrono::steady_clock::time_point may_grow_at_;
};

}  // namespace freshet
