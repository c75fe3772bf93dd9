#include "server/kafka/kafka_connector.h"

#include <utility>

#include "server/kafka/kafka_reader.h"
#include "server/kafka/topic_watcher.h"

namespace freshet {
namespace {

// With the last attempt's time-outs, this stays under the 15 s that a statement may wait.
constexpr std::chrono::seconds kPatience{10};

}  // namespace

UpstreamShape KafkaConnector::Describe(const Relation& /*source*/, const CancelToken& /*cancel*/) {
  throw SqlError(SqlState::kFeatureNotSupported, "inferring columns is not supported");
}

void KafkaConnector::Prepare(Relation& source, const CancelToken& cancel) {
  // The source may never be committed, so nothing is kept for it.
  const auto release = [this](TopicProbe* probe) {
    reaper_.Release(std::shared_ptr<TopicProbe>(probe));
  };
  const std::unique_ptr<TopicProbe, decltype(release)> probe(
      new TopicProbe(ParseKafkaOptions(source)), release);
  source.start = probe->Start(kPatience, cancel);
}

OffsetRange KafkaConnector::Bounds(const Relation& source, const CancelToken& cancel) {
  return WatcherOf(source)->Bounds(kPatience, cancel);
}

std::unique_ptr<SourceReader> KafkaConnector::Open(const RelationPtr& source, const Offsets& from,
                                                   const std::vector<uint32_t>& columns,
                                                   std::function<void()> ready) {
  return OpenKafkaReader({.source = source, .from = from, .columns = columns}, WatcherOf(*source),
                         budget_, reaper_, std::move(ready));
}

void KafkaConnector::Forget(RelationId source) {
  const std::lock_guard lock(mutex_);
  if (auto entry = watchers_.extract(source)) reaper_.Release(std::move(entry.mapped()));
}

std::shared_ptr<TopicWatcher> KafkaConnector::WatcherOf(const Relation& source) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<TopicWatcher>& watcher = watchers_[source.id];
  if (!watcher) watcher = std::make_shared<TopicWatcher>(ParseKafkaOptions(source));
  return watcher;
}

}  // namespace freshet
