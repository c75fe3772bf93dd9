// Sources and tables that read a Kafka topic.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "server/connectors/reaper.h"
#include "server/connectors/source.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

class TopicProbe;
class TopicWatcher;

class KafkaConnector final : public SourceConnector {
 public:
  explicit KafkaConnector(MemoryBudget& budget) : budget_(budget) {}  // `budget` outlives it.

  UpstreamShape Describe(const Relation& source, const CancelToken& cancel) override;
  void Prepare(Relation& source, const CancelToken& cancel) override;
  OffsetRange Bounds(const Relation& source, const CancelToken& cancel) override;
  Offsets WrittenEnds(const Relation& source, const CancelToken& cancel) override;
  std::optional<GroupPosition> FindGroup(const Relation& source, const std::string& group,
                                         const CancelToken& cancel) override;
  std::unique_ptr<SourceReader> Open(const RelationPtr& source, const Offsets& from,
                                     const std::vector<uint32_t>& columns,
                                     std::function<void()> ready) override;
  void Forget(RelationId source) override;

 private:
  // Of a source of several topics. A pattern must match one.
  std::vector<std::string> FirstTopics(const Relation& source, const CancelToken& cancel);
  OffsetRange BoundsOfTopics(const Relation& source, const CancelToken& cancel);

  // Of a source of one.
  std::shared_ptr<TopicProbe> PassingProbe(const Relation& source);
  std::shared_ptr<TopicWatcher> WatcherOf(const Relation& source);

  MemoryBudget& budget_;
  Reaper reaper_;
  std::mutex mutex_;  // Guards watchers_.
  std::map<RelationId, std::map<std::string, std::shared_ptr<TopicWatcher>>>
      watchers_;  // And by topic.
};

}  // namespace freshet
