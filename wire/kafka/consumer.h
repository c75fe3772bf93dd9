// Reads the committed records of one topic, from offsets that the caller keeps. It joins no group.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "wire/kafka/properties.h"

struct rd_kafka_message_s;

namespace freshet::kafka {

struct Header {
  std::string_view name;
  std::optional<std::string_view> value;
};

// All of it lasts until the handler returns.
struct Record {
  std::optional<std::string_view> Key() const;
  std::optional<int64_t> TimestampMillis() const;
  std::optional<Header> HeaderAt(size_t index) const;  // Nothing past the last.

  int32_t partition;
  int64_t offset;
  bool tombstone;
  std::string_view value;
  const rd_kafka_message_s* message;
};

struct FetchError {
  enum class Kind : uint8_t {
    kOutOfRange,  // The partition does not hold the offset. It is read no further.
    kUnreadable,  // Stored records are damaged. Whatever follows may have skipped them.
    kRetried,
  };
  Kind kind;
  int32_t partition;
  std::string cause;
};

// What Poll finds, in each partition's order. A handler may wait, and may throw.
class FetchHandler {
 public:
  virtual ~FetchHandler() = default;
  virtual void OnRecord(const Record& record) = 0;

  // There is no further record before `next_offset`: the gap holds only transaction markers and
  // records that were aborted or compacted away.
  virtual void OnPosition(int32_t partition, int64_t next_offset) = 0;

  virtual void OnError(const FetchError& error) = 0;
};

struct Polled {
  size_t memory_bytes;  // About what librdkafka needed to hold the records.
  bool queue_was_full;
};

// Made, used and destroyed by one thread, apart from Interrupt. Destruction can wait for the
// network.
class Consumer {
 public:
  // Asks for `fetch_bytes` at a time, unless `properties` say otherwise, and stops fetching while
  // as much is waiting for Poll.
  Consumer(const std::string& topic, Properties properties, size_t fetch_bytes);
  ~Consumer();

  // Partitions are numbered from 0, and started in that order.
  int32_t partitions() const;
  void StartNextPartition(int64_t offset);

  // Not from a handler. What was fetched of a partition that is stopped is dropped.
  void StopPartition(int32_t partition);
  void RestartPartition(int32_t partition, int64_t offset);

  // Looks for the partitions' leaders now, rather than at the next periodic refresh.
  void RefreshLeaders();

  // Hands over all that has been fetched, waiting up to `timeout` if there is nothing. After an
  // exception from the handler, records have been dropped and the consumer is of no more use.
  Polled Poll(std::chrono::milliseconds timeout, FetchHandler& handler);

  // Ends the wait of the current or next Poll. Thread-safe.
  void Interrupt();

  // The partition's end as of its last fetch, open transactions included. Negative if unknown.
  int64_t HighWatermark(int32_t partition) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet::kafka
