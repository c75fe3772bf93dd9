// Writes records to one topic in transactions, each of which also stores a number.
//
// The number is the offset of partition 0 for a consumer group that is named as the transactional
// id is. TopicClient::Committed reads it back.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "sql/types/cancel_token.h"
#include "wire/kafka/properties.h"
#include "wire/kafka/record_list.h"

namespace freshet::kafka {

// What a batch of one record takes beside the key and the value, rounded up.
inline constexpr size_t kRecordFramingBytes = 128;

// Where records go, if not where Java's producer would send them.
struct Placement {
  bool fills_one_partition = false;  // The first, whatever the keys.
  size_t key_suffix_bytes = 0;       // So much of each key's end does not count.
};

struct ProducerSettings {
  std::string topic;
  std::string transactional_id;
  int32_t partitions = 0;  // As last seen. It notices new ones by itself.
  size_t batch_limit_bytes = 0;
  std::chrono::milliseconds patience{};  // For a wait in which nothing is acknowledged.
  Properties properties;
  Placement placement;
};

// Used by one thread. Failures throw SqlError, after which it can only be destroyed.
class TransactionalProducer {
 public:
  explicit TransactionalProducer(ProducerSettings settings);

  // Tries for a moment to abort an open transaction, which would hold up the topic's consumers.
  ~TransactionalProducer();

  // Comes first. Ends the transaction of any earlier producer with this id, and locks that one out.
  void Fence(const CancelToken& cancel);

  // Waits until the last list is acknowledged, and sends this one, which it leaves empty. A key
  // goes to the partition that Java's producer would choose; records without keys fill each in
  // turn.
  void Send(RecordList& records, const CancelToken& cancel);

  // Returns the bytes of the transaction's keys and values. If it throws, the transaction may yet
  // have committed.
  uint64_t Commit(int64_t number, const CancelToken& cancel);

  // Sends one list outside any transaction, and waits until it is acknowledged. The settings have
  // no id and need no count of partitions.
  static void SendAlone(ProducerSettings settings, RecordList& records, const CancelToken& cancel);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet::kafka
