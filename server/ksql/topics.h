// The topics of the cluster that --kafka names. All of these throw if the server has none.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/connectors/kafka_defaults.h"
#include "server/statement/statement_context.h"
#include "sql/catalog/ksql.h"
#include "wire/kafka/topic_client.h"

namespace freshet {

class TopicProbe;

using kafka::ListedTopic;

const KafkaDefaults& DefaultCluster(const Services& services);
const std::string& DefaultRegistry(const Services& services);  // Throws without that flag.

// Those with which a source or a sink reaches `topic`. They may hold secrets: never store them.
Options TopicOptions(const std::string& topic, const Services& services);

std::vector<ListedTopic> ListTopics(const StatementContext& context);  // By name.
std::string ClusterId(const Services& services, const CancelToken& cancel);

// What a statement says of its topic's making. An existing one must agree with it.
struct TopicShape {
  std::optional<int32_t> partitions;
  std::optional<int32_t> replicas;
  std::optional<int64_t> retention_ms;
};

// Creates and deletes the topics of one statement. Without a Commit, it deletes what it created.
class TopicProvider {
 public:
  explicit TopicProvider(const StatementContext& context);  // `context` outlives it.
  ~TopicProvider();
  TopicProvider(const TopicProvider&) = delete;
  TopicProvider& operator=(const TopicProvider&) = delete;

  // Creates the definition's topic or checks the one that exists, and notes its shape there. A new
  // one takes what is not `stated` from the topic `model`, or without one gets a single partition.
  // It keeps its records for at least `least_retention_ms`.
  void Provide(KsqlDefinition& definition, const TopicShape& stated, const KsqlTopic* model,
               int64_t least_retention_ms = 0);

  void DeleteAtCommit(const std::string& topic);

  void Commit();  // Due once the catalog has the statement's changes.

 private:
  TopicShape ShapeOf(const KsqlTopic& model) const;

  const StatementContext& context_;
  std::vector<std::unique_ptr<TopicProbe>> created_;
  std::unique_ptr<TopicProbe> doomed_;
};

}  // namespace freshet
