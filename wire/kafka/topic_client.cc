#include "wire/kafka/topic_client.h"

#include <span>
#include <utility>

#include "wire/kafka/client.h"

namespace freshet::kafka {

struct TopicClient::Impl {
  Impl(std::string topic_name, const Properties& properties)
      : name(std::move(topic_name)),
        client(RD_KAFKA_CONSUMER, properties),
        topic(client.OpenTopic(name)) {}

  void Check(rd_kafka_resp_err_t error) const {
    using Kind = RequestError::Kind;
    switch (error) {
      case RD_KAFKA_RESP_ERR_NO_ERROR:
        return;
      case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
      case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
        throw RequestError(Kind::kNoSuchTopic, rd_kafka_err2str(error));
      case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        throw RequestError(Kind::kDenied, rd_kafka_err2str(error));
      case RD_KAFKA_RESP_ERR__TRANSPORT:
      case RD_KAFKA_RESP_ERR__TIMED_OUT:
      case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
        if (const std::string cause = client.LastConnectionFailure(); !cause.empty())
          throw RequestError(Kind::kUnavailable, cause);
        throw RequestError(Kind::kUnavailable, "no answer in time");
      default:
        throw RequestError(Kind::kUnavailable, rd_kafka_err2str(error));
    }
  }

  std::string name;
  Client client;
  TopicHandle topic;
};

TopicClient::TopicClient(const std::string& topic, Properties properties) {
  properties["isolation.level"] = "read_committed";  // Makes kEnd the last stable offset.
  properties["allow.auto.create.topics"] = "false";
  properties["enable.auto.commit"] = "false";

  // Destruction waits for a commit: for one time-out if the group's coordinator is unknown, and for
  // the other if it does not answer. A client that joins no group has no other use for the first.
  properties["session.timeout.ms"] = "1000";
  properties.try_emplace("socket.timeout.ms", "5000");
  impl_ = std::make_unique<Impl>(topic, properties);
}

TopicClient::~TopicClient() = default;

TopicClient::Partitions TopicClient::Describe(std::chrono::milliseconds timeout) const {
  const rd_kafka_metadata_t* answer = nullptr;
  impl_->Check(rd_kafka_metadata(impl_->client.get(), /*all_topics=*/0, impl_->topic.get(), &answer,
                                 Millis(timeout)));
  const Metadata metadata(answer);
  if (metadata->topic_cnt != 1) impl_->Check(RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
  const rd_kafka_metadata_topic_t& topic = metadata->topics[0];
  impl_->Check(topic.err);
  if (topic.partition_cnt == 0) impl_->Check(RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE);

  Partitions partitions{.count = topic.partition_cnt};
  for (const auto& partition : std::span(topic.partitions, topic.partition_cnt)) {
    if (partition.leader < 0) ++partitions.leaderless;
  }
  return partitions;
}

PartitionOffsets TopicClient::OffsetsAt(int64_t unix_millis, int32_t partitions,
                                        std::chrono::milliseconds timeout) const {
  const PartitionList list = ListPartitions(impl_->name, partitions, unix_millis);
  impl_->Check(rd_kafka_offsets_for_times(impl_->client.get(), list.get(), Millis(timeout)));

  PartitionOffsets offsets;
  for (const rd_kafka_topic_partition_t& answer : std::span(list->elems, list->cnt)) {
    impl_->Check(answer.err);
    if (answer.offset >= 0) {
      offsets[answer.partition] = answer.offset;
    } else if (unix_millis < 0) {
      impl_->Check(RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE);  // Every partition has both ends.
    }
  }
  return offsets;
}

void TopicClient::Commit(const PartitionOffsets& offsets) const {
  const PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [partition, offset] : offsets)
    rd_kafka_topic_partition_list_add(list.get(), impl_->name.c_str(), partition)->offset = offset;
  rd_kafka_commit(impl_->client.get(), list.get(), /*async=*/1);
}

}  // namespace freshet::kafka
