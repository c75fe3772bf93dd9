// Requests about one topic: its partitions, their offsets and its settings.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "wire/kafka/properties.h"

namespace freshet::kafka {

using PartitionOffsets = std::map<int32_t, int64_t>;

struct NewTopic {
  static constexpr int32_t kBrokersDefault = -1;

  int32_t partitions = kBrokersDefault;
  int32_t replicas = kBrokersDefault;
  bool is_compacted = false;
  bool expires_too = false;  // A compacted topic otherwise keeps each key for ever.
  std::optional<int64_t> retention_ms;
};

struct TopicSettings {
  size_t limit_bytes = 0;  // Of a batch of records.
  bool is_compacted = false;
  std::optional<int64_t> retention_ms;  // -1 for ever.
};

struct ListedTopic {
  std::string name;
  std::vector<int32_t> replicas;  // How many each partition has.
};

// A request failed, and may succeed later.
class RequestError : public std::runtime_error {
 public:
  enum class Kind : uint8_t { kUnavailable, kNoSuchTopic, kDenied, kRefused };
  RequestError(Kind kind, const std::string& cause) : std::runtime_error(cause), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// Thread-safe. It has connections of its own, because a broker answers a connection's requests in
// order, and a consumer's are taken up by long polls. Questions throw RequestError.
class TopicClient {
 public:
  // In place of a time: the oldest offset retained, and the last stable offset.
  static constexpr int64_t kFirst = -2;
  static constexpr int64_t kEnd = -1;

  // With kUncommitted, kEnd lies past the records of open transactions too.
  enum class Isolation : uint8_t { kCommitted, kUncommitted };

  // `properties` name the consumer group.
  TopicClient(const std::string& topic, Properties properties,
              Isolation isolation = Isolation::kCommitted);
  ~TopicClient();

  struct Partitions {
    int32_t count = 0;
    int32_t leaderless = 0;
    int32_t replicas = 0;  // Of the first.
  };
  Partitions Describe(std::chrono::milliseconds timeout) const;

  // Of all the topics that may be described, and not only this one.
  std::vector<ListedTopic> Topics(std::chrono::milliseconds timeout) const;

  std::string ClusterId(std::chrono::milliseconds timeout) const;  // Empty if it has none.

  // The first offset at or after `unix_millis` in each of the first `partitions`. A partition that
  // has no such record is left out.
  PartitionOffsets OffsetsAt(int64_t unix_millis, int32_t partitions,
                             std::chrono::milliseconds timeout) const;

  // Does not wait. A failure is only logged.
  void Commit(const PartitionOffsets& offsets) const;

  // The group's offsets in the first `partitions`, once no transaction that stores one is open.
  PartitionOffsets Committed(int32_t partitions, std::chrono::milliseconds timeout) const;

  // Likewise, the greatest that it has in any partition of any topic.
  std::optional<int64_t> GreatestCommitted(std::chrono::milliseconds timeout) const;

  // A consumer that assigns itself its partitions, as Flink's does, is no member.
  bool GroupHasMembers(std::chrono::milliseconds timeout) const;

  // Leaves the group if that is not allowed.
  void DeleteGroup(std::chrono::milliseconds timeout) const;

  // Nothing if they may not be read.
  std::optional<TopicSettings> Settings(std::chrono::milliseconds timeout) const;

  // False if it existed.
  bool Create(const NewTopic& topic, std::chrono::milliseconds timeout) const;

  // That it is gone is no error.
  void Delete(std::chrono::milliseconds timeout) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet::kafka
