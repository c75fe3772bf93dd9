// Asks about a topic until there is an answer, and words the error when there is none.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "server/connectors/source.h"
#include "server/kafka/kafka_options.h"
#include "wire/kafka/topic_client.h"

namespace freshet {

// Thread-safe. It connects when first asked, and stays connected. Questions throw SqlError.
class TopicProbe {
 public:
  explicit TopicProbe(KafkaOptions options) : options_(std::move(options)) {}

  const KafkaOptions& options() const { return options_; }

  kafka::TopicClient::Partitions Partitions(std::chrono::seconds patience,
                                            const CancelToken& cancel);
  OffsetRange Bounds(std::chrono::seconds patience, const CancelToken& cancel);

  // Where each partition ends, with the records of open transactions.
  Offsets WrittenEnds(std::chrono::seconds patience, const CancelToken& cancel);

  // That of its options.
  GroupPosition Group(std::chrono::seconds patience, const CancelToken& cancel);

  // Of the whole cluster.
  std::vector<kafka::ListedTopic> Topics(std::chrono::seconds patience, const CancelToken& cancel);
  std::vector<std::string> TopicNames(std::chrono::seconds patience, const CancelToken& cancel);
  std::string ClusterId(std::chrono::seconds patience, const CancelToken& cancel);

  // Where the startup mode says to begin, in every partition.
  Offsets Start(std::chrono::seconds patience, const CancelToken& cancel);

  void Commit(const Offsets& offsets) { Client().Commit(offsets); }

  // For sinks, and as TopicClient has them. The first is of partition 0.
  std::optional<int64_t> Committed(std::chrono::seconds patience, const CancelToken& cancel);
  std::optional<int64_t> GreatestCommitted(std::chrono::seconds patience,
                                           const CancelToken& cancel);
  void DeleteGroup(std::chrono::seconds patience, const CancelToken& cancel);
  std::optional<kafka::TopicSettings> Settings(std::chrono::seconds patience,
                                               const CancelToken& cancel);

  // Unlike the other questions, this believes at once that the topic is missing.
  bool Exists(std::chrono::seconds patience, const CancelToken& cancel);

  // True if this call is known to have created it.
  bool CreateIfMissing(const kafka::NewTopic& topic, std::chrono::seconds patience,
                       const CancelToken& cancel);
  void Delete(std::chrono::seconds patience, const CancelToken& cancel);

 private:
  using Isolation = kafka::TopicClient::Isolation;

  const kafka::TopicClient& Client(Isolation isolation = Isolation::kCommitted);

  KafkaOptions options_;
  std::mutex mutex_;  // Guards the creation of the clients.
  std::map<Isolation, kafka::TopicClient> clients_;
};

}  // namespace freshet
