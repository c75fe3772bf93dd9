#include "wire/kafka/topic_client.h"

#include <algorithm>
#include <cstdlib>
#include <span>
#include <string_view>
#include <utility>

#include "wire/kafka/client.h"

namespace freshet::kafka {
namespace {

// False for the error `needless`. Throws any other.
bool TookEffect(std::span<const rd_kafka_topic_result_t*> results, rd_kafka_resp_err_t needless) {
  for (const rd_kafka_topic_result_t* result : results) {
    const rd_kafka_resp_err_t error = rd_kafka_topic_result_error(result);
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) continue;
    if (error == needless) return false;
    const char* text = rd_kafka_topic_result_error_string(result);
    throw RequestError(RequestError::Kind::kRefused,
                       text != nullptr ? text : rd_kafka_err2str(error));
  }
  return true;
}

}  // namespace

struct TopicClient::Impl {
  Impl(std::string topic_name, const Properties& properties)
      : name(std::move(topic_name)),
        group(properties.contains("group.id") ? properties.at("group.id") : ""),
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
      case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
        throw RequestError(Kind::kRefused, "permission denied for group \"" + group + '"');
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

  using Answer = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;

  // For the calls of librdkafka's admin interface that take a list, which here holds one `item`.
  template <typename Call, typename Item>
  Answer Administer(Call call, Item* item, std::chrono::milliseconds timeout) const {
    const Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> queue(rd_kafka_queue_new(client.get()));
    const Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
        rd_kafka_AdminOptions_new(client.get(), RD_KAFKA_ADMIN_OP_ANY));
    ErrorText unused{};
    Check(rd_kafka_AdminOptions_set_request_timeout(options.get(), Millis(timeout), unused.data(),
                                                    unused.size()));
    call(client.get(), &item, 1, options.get(), queue.get());
    Answer answer(rd_kafka_queue_poll(queue.get(), Millis(2 * timeout)));
    Check(answer ? rd_kafka_event_error(answer.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT);
    return answer;
  }

  std::string name;
  std::string group;
  Client client;
  TopicHandle topic;
};

TopicClient::TopicClient(const std::string& topic, Properties properties, Isolation isolation) {
  properties["isolation.level"] =
      isolation == Isolation::kCommitted ? "read_committed" : "read_uncommitted";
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

  Partitions partitions{.count = topic.partition_cnt, .replicas = topic.partitions[0].replica_cnt};
  for (const auto& partition : std::span(topic.partitions, topic.partition_cnt)) {
    if (partition.leader < 0) ++partitions.leaderless;
  }
  return partitions;
}

std::vector<ListedTopic> TopicClient::Topics(std::chrono::milliseconds timeout) const {
  const rd_kafka_metadata_t* answer = nullptr;
  impl_->Check(
      rd_kafka_metadata(impl_->client.get(), /*all_topics=*/1, nullptr, &answer, Millis(timeout)));
  const Metadata metadata(answer);
  std::vector<ListedTopic> topics;
  for (const rd_kafka_metadata_topic_t& topic : std::span(metadata->topics, metadata->topic_cnt)) {
    if (topic.err != RD_KAFKA_RESP_ERR_NO_ERROR) continue;
    ListedTopic& listed = topics.emplace_back(ListedTopic{topic.topic});
    for (const auto& partition : std::span(topic.partitions, topic.partition_cnt))
      listed.replicas.push_back(partition.replica_cnt);
  }
  return topics;
}

// librdkafka learns the id from the answer to a request for metadata.
std::string TopicClient::ClusterId(std::chrono::milliseconds timeout) const {
  const rd_kafka_metadata_t* answer = nullptr;
  impl_->Check(
      rd_kafka_metadata(impl_->client.get(), /*all_topics=*/0, nullptr, &answer, Millis(timeout)));
  const Metadata metadata(answer);
  const Owned<char, std::free> id(rd_kafka_clusterid(impl_->client.get(), Millis(timeout)));
  return id ? id.get() : "";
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

PartitionOffsets TopicClient::Committed(int32_t partitions,
                                        std::chrono::milliseconds timeout) const {
  // The isolation level makes librdkafka ask for a stable offset.
  const PartitionList list = ListPartitions(impl_->name, partitions, RD_KAFKA_OFFSET_INVALID);
  impl_->Check(rd_kafka_committed(impl_->client.get(), list.get(), Millis(timeout)));
  PartitionOffsets offsets;
  for (const rd_kafka_topic_partition_t& answer : std::span(list->elems, list->cnt)) {
    impl_->Check(answer.err);
    if (answer.offset >= 0) offsets[answer.partition] = answer.offset;
  }
  return offsets;
}

std::optional<int64_t> TopicClient::GreatestCommitted(std::chrono::milliseconds timeout) const {
  const Owned<rd_kafka_ListConsumerGroupOffsets_t, rd_kafka_ListConsumerGroupOffsets_destroy>
      request(rd_kafka_ListConsumerGroupOffsets_new(impl_->group.c_str(), /*partitions=*/nullptr));
  const auto list_stable = [](rd_kafka_t* client, auto** items, size_t count,
                              rd_kafka_AdminOptions_t* options, rd_kafka_queue_t* queue) {
    rd_kafka_error_destroy(rd_kafka_AdminOptions_set_require_stable_offsets(options, 1));
    rd_kafka_ListConsumerGroupOffsets(client, items, count, options, queue);
  };
  const Impl::Answer answer = impl_->Administer(list_stable, request.get(), timeout);
  size_t count = 0;
  const rd_kafka_group_result_t** groups = rd_kafka_ListConsumerGroupOffsets_result_groups(
      rd_kafka_event_ListConsumerGroupOffsets_result(answer.get()), &count);
  std::optional<int64_t> greatest;
  for (const rd_kafka_group_result_t* group : std::span(groups, count)) {
    impl_->Check(rd_kafka_error_code(rd_kafka_group_result_error(group)));
    const rd_kafka_topic_partition_list_t* list = rd_kafka_group_result_partitions(group);
    if (list == nullptr) continue;
    for (const rd_kafka_topic_partition_t& entry : std::span(list->elems, list->cnt)) {
      impl_->Check(entry.err);
      if (entry.offset >= 0) greatest = std::max(entry.offset, greatest.value_or(0));
    }
  }
  return greatest;
}

bool TopicClient::GroupHasMembers(std::chrono::milliseconds timeout) const {
  const Impl::Answer answer =
      impl_->Administer(rd_kafka_DescribeConsumerGroups, impl_->group.c_str(), timeout);
  size_t count = 0;
  const rd_kafka_ConsumerGroupDescription_t** groups =
      rd_kafka_DescribeConsumerGroups_result_groups(
          rd_kafka_event_DescribeConsumerGroups_result(answer.get()), &count);
  return std::ranges::any_of(std::span(groups, count), [this](const auto* group) {
    impl_->Check(rd_kafka_error_code(rd_kafka_ConsumerGroupDescription_error(group)));
    return rd_kafka_ConsumerGroupDescription_member_count(group) > 0;
  });
}

void TopicClient::DeleteGroup(std::chrono::milliseconds timeout) const {
  const Owned<rd_kafka_DeleteGroup_t, rd_kafka_DeleteGroup_destroy> request(
      rd_kafka_DeleteGroup_new(impl_->group.c_str()));
  impl_->Administer(rd_kafka_DeleteGroups, request.get(), timeout);
}

std::optional<TopicSettings> TopicClient::Settings(std::chrono::milliseconds timeout) const {
  const Owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> request(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, impl_->name.c_str()));
  const Impl::Answer answer = impl_->Administer(rd_kafka_DescribeConfigs, request.get(), timeout);
  size_t count = 0;
  const rd_kafka_ConfigResource_t** resources = rd_kafka_DescribeConfigs_result_resources(
      rd_kafka_event_DescribeConfigs_result(answer.get()), &count);
  if (count != 1) return std::nullopt;
  const rd_kafka_resp_err_t error = rd_kafka_ConfigResource_error(resources[0]);
  if (error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) return std::nullopt;
  impl_->Check(error);

  TopicSettings settings;
  const rd_kafka_ConfigEntry_t** entries = rd_kafka_ConfigResource_configs(resources[0], &count);
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    const std::string_view name = rd_kafka_ConfigEntry_name(entry);
    const char* value = rd_kafka_ConfigEntry_value(entry);
    if (value == nullptr) continue;
    if (name == "max.message.bytes") settings.limit_bytes = std::strtoull(value, nullptr, 10);
    if (name == "retention.ms") settings.retention_ms = std::strtoll(value, nullptr, 10);
    if (name == "cleanup.policy")
      settings.is_compacted = std::string_view(value).find("compact") != std::string_view::npos;
  }
  return settings.limit_bytes > 0 ? std::optional(settings) : std::nullopt;
}

bool TopicClient::Create(const NewTopic& topic, std::chrono::milliseconds timeout) const {
  ErrorText cause{};
  const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> request(rd_kafka_NewTopic_new(
      impl_->name.c_str(), topic.partitions, topic.replicas, cause.data(), cause.size()));
  if (!request) throw RequestError(RequestError::Kind::kRefused, cause.data());
  const auto set = [&](const char* name, const std::string& value) {
    impl_->Check(rd_kafka_NewTopic_set_config(request.get(), name, value.c_str()));
  };
  if (topic.is_compacted) set("cleanup.policy", topic.expires_too ? "compact,delete" : "compact");
  if (topic.retention_ms) set("retention.ms", std::to_string(*topic.retention_ms));

  const Impl::Answer answer = impl_->Administer(rd_kafka_CreateTopics, request.get(), timeout);
  size_t count = 0;
  const rd_kafka_topic_result_t** results =
      rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(answer.get()), &count);
  return TookEffect({results, count}, RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS);
}

void TopicClient::Delete(std::chrono::milliseconds timeout) const {
  const Owned<rd_kafka_DeleteTopic_t, rd_kafka_DeleteTopic_destroy> request(
      rd_kafka_DeleteTopic_new(impl_->name.c_str()));
  const Impl::Answer answer = impl_->Administer(rd_kafka_DeleteTopics, request.get(), timeout);
  size_t count = 0;
  const rd_kafka_topic_result_t** results =
      rd_kafka_DeleteTopics_result_topics(rd_kafka_event_DeleteTopics_result(answer.get()), &count);
  TookEffect({results, count}, RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
}

}  // namespace freshet::kafka
