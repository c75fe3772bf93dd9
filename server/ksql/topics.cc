#include "server/ksql/topics.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "server/kafka/topic_list.h"
#include "server/kafka/topic_probe.h"

namespace freshet {
namespace {

constexpr std::chrono::seconds kTopicPatience{10};
constexpr std::chrono::seconds kBriefTopicPatience{3};

std::unique_ptr<TopicProbe> ProbeOf(const std::string& topic, const Services& services) {
  return std::make_unique<TopicProbe>(ParseKafkaClientOptions(TopicOptions(topic, services), {}));
}

// Nothing if the topic's settings may not be read.
std::optional<int64_t> RetentionOf(TopicProbe& probe, const CancelToken& cancel) {
  const std::optional<kafka::TopicSettings> settings = probe.Settings(kTopicPatience, cancel);
  return settings ? settings->retention_ms : std::nullopt;
}

void RequireAgreement(const std::string& topic, std::string_view option,
                      std::optional<int64_t> stated, std::optional<int64_t> actual) {
  if (!stated || !actual || stated == actual) return;
  throw SqlError(SqlState::kInvalidTableDefinition,
                 fmt::format("Kafka topic \"{}\" already exists with {} = {}, not {}", topic,
                             option, *actual, *stated))
      .WithHint(fmt::format("Leave out {} to use the topic as it is.", option));
}

}  // namespace

const KafkaDefaults& DefaultCluster(const Services& services) {
  if (services.kafka != nullptr && !services.kafka->bootstrap_servers.empty())
    return *services.kafka;
  throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                 "this server was started without --kafka, so it has no cluster for streams and "
                 "tables")
      .WithHint("Start it with --kafka HOST:PORT, or with FRESHET_KAFKA in its environment.");
}

const std::string& DefaultRegistry(const Services& services) {
  const std::string& url = DefaultCluster(services).registry_url;
  if (!url.empty()) return url;
  throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                 "this server was started without --schema-registry, which AVRO, PROTOBUF and "
                 "JSON_SR need")
      .WithHint("Start it with --schema-registry URL.");
}

Options TopicOptions(const std::string& topic, const Services& services) {
  return ClusterOptions(DefaultCluster(services), topic);
}

std::vector<ListedTopic> ListTopics(const StatementContext& context) {
  std::vector<ListedTopic> topics =
      ProbeOf(kListingTopic, context.services)->Topics(kTopicPatience, context.cancel);
  std::ranges::sort(topics, {}, &ListedTopic::name);
  return topics;
}

std::string ClusterId(const Services& services, const CancelToken& cancel) {
  return ProbeOf(kListingTopic, services)->ClusterId(kBriefTopicPatience, cancel);
}

TopicProvider::TopicProvider(const StatementContext& context) : context_(context) {}

TopicProvider::~TopicProvider() {
  const CancelToken never;
  for (const std::unique_ptr<TopicProbe>& probe : created_) {
    try {
      probe->Delete(kBriefTopicPatience, never);
    } catch (const SqlError& error) {
      spdlog::warn("the topic of a failed statement is left: {}", error.message());
    }
  }
}

void TopicProvider::DeleteAtCommit(const std::string& topic) {
  doomed_ = ProbeOf(topic, context_.services);
}

void TopicProvider::Commit() {
  created_.clear();
  if (doomed_ == nullptr) return;
  try {
    doomed_->Delete(kTopicPatience, context_.cancel);
  } catch (SqlError& error) {
    throw std::move(error).WithDetail("The stream or table was dropped, but its topic is left.");
  }
}

TopicShape TopicProvider::ShapeOf(const KsqlTopic& model) const {
  const std::unique_ptr<TopicProbe> probe = ProbeOf(model.name, context_.services);
  if (!probe->Exists(kTopicPatience, context_.cancel))
    return {model.partitions, model.replicas, model.retention_ms};
  const auto partitions = probe->Partitions(kTopicPatience, context_.cancel);
  return {partitions.count, partitions.replicas, RetentionOf(*probe, context_.cancel)};
}

void TopicProvider::Provide(KsqlDefinition& definition, const TopicShape& stated,
                            const KsqlTopic* model, int64_t least_retention_ms) {
  KsqlTopic& topic = definition.topic;
  const CancelToken& cancel = context_.cancel;
  std::unique_ptr<TopicProbe> owned = ProbeOf(topic.name, context_.services);
  TopicProbe& probe = *owned;
  bool is_new = false;
  topic.retention_ms = stated.retention_ms;
  if (!probe.Exists(kTopicPatience, cancel)) {
    const TopicShape rest =
        model != nullptr ? ShapeOf(*model) : TopicShape{1, kafka::NewTopic::kBrokersDefault};
    const bool is_windowed = topic.window.kind != KeyWindow::kNone;
    if (!topic.retention_ms && (is_windowed || !definition.is_table)) {
      topic.retention_ms = rest.retention_ms;
      if (topic.retention_ms >= 0)
        topic.retention_ms = std::max(*rest.retention_ms, least_retention_ms);
    }
    is_new = probe.CreateIfMissing({.partitions = stated.partitions.value_or(*rest.partitions),
                                    .replicas = stated.replicas.value_or(*rest.replicas),
                                    .is_compacted = definition.is_table,
                                    .expires_too = is_windowed,
                                    .retention_ms = topic.retention_ms},
                                   kTopicPatience, cancel);
  }
  if (is_new) created_.push_back(std::move(owned));

  const auto partitions = probe.Partitions(kTopicPatience, cancel);
  topic.partitions = partitions.count;
  topic.replicas = partitions.replicas;
  RequireAgreement(topic.name, "PARTITIONS", stated.partitions, topic.partitions);
  RequireAgreement(topic.name, "REPLICAS", stated.replicas, topic.replicas);
  if (stated.retention_ms && !is_new)
    RequireAgreement(topic.name, "RETENTION_MS", stated.retention_ms, RetentionOf(probe, cancel));
  if (is_new && model == nullptr && !stated.partitions) {
    context_.output.Warn(
        SqlError(SqlState::kWarning,
                 fmt::format("Kafka topic \"{}\" did not exist, and was created with one partition",
                             topic.name))
            .WithHint("Set PARTITIONS to choose their number."));
  }
}

}  // namespace freshet
