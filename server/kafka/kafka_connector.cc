#include "server/kafka/kafka_connector.h"

#include <utility>

#include "server/connectors/options.h"
#include "server/kafka/kafka_reader.h"
#include "server/kafka/topic_list.h"
#include "server/kafka/topic_sample.h"
#include "server/kafka/topic_watcher.h"
#include "server/kafka/topics_reader.h"
#include "server/messages/describe.h"
#include "server/messages/encoding_options.h"

namespace freshet {
namespace {

// With the last attempt's time-outs, this stays under the 15 s that a statement may wait.
constexpr std::chrono::seconds kPatience{10};

void RefuseCsvHeader(const Relation& source) {
  if (ParseMessageOptions(source).value.without_header.value_or(true)) return;
  throw InvalidOptionValue("without_header", "false")
      .WithDetail("Each message of a topic is one record, so there is no header.");
}

void CheckMessageOptions(const Relation& source) {
  const CancelToken never;
  RegistryLookup(ParseMessageOptions(source), never);
}

// Stands in while a source's options cannot be used. ALTER does not check them, and its mistake
// must not halt views that a second ALTER could let go on.
class MisconfiguredReader final : public SourceReader {
 public:
  explicit MisconfiguredReader(std::string cause) : cause_(std::move(cause)) {}

  std::optional<SourceChunk> TryTake() override { return std::nullopt; }
  std::string Outage() const override { return cause_; }
  void ReportDurable(const Offsets& /*offsets*/) override {}

 private:
  std::string cause_;
};

}  // namespace

UpstreamShape KafkaConnector::Describe(const Relation& source, const CancelToken& cancel) {
  if (ReadsSeveralTopics(source))
    return Describe(SourceOfTopic(source, 0, FirstTopics(source, cancel).front()), cancel);
  const std::shared_ptr<TopicProbe> probe = PassingProbe(source);
  if (source.feed.encoding == MessageEncoding::kCsv) {
    throw SqlError(SqlState::kInvalidTableDefinition,
                   "cannot infer columns from CSV in a topic, which has no header")
        .WithHint("List the columns, in the order of their values.");
  }
  const auto sample = [&] {
    return SampleTopic(probe->options(), probe->Bounds(kPatience, cancel), cancel);
  };
  return DescribeMessages(source, {probe->options().topic, sample}, cancel);
}

void KafkaConnector::Prepare(Relation& source, const CancelToken& cancel) {
  if (ReadsSeveralTopics(source)) {
    const std::vector<std::string> topics = FirstTopics(source, cancel);
    StoreTopics(topics, source);
    for (const auto& [number, topic] : NumberTopics(source, topics)) {
      Relation single = SourceOfTopic(source, number, topic);
      Prepare(single, cancel);
      AddTopicOffsets(number, single.start, source.start);
      if (number == 0) source.feed.found = std::move(single.feed.found);
    }
    return;
  }
  const std::shared_ptr<TopicProbe> probe = PassingProbe(source);
  RefuseCsvHeader(source);
  ConsultRegistry(source, probe->options().topic, cancel);
  CheckMessageColumns(source);
  source.start = probe->Start(kPatience, cancel);
}

OffsetRange KafkaConnector::Bounds(const Relation& source, const CancelToken& cancel) {
  CheckMessageOptions(source);
  if (ReadsSeveralTopics(source)) return BoundsOfTopics(source, cancel);
  return WatcherOf(source)->Bounds(kPatience, cancel);
}

Offsets KafkaConnector::WrittenEnds(const Relation& source, const CancelToken& cancel) {
  if (ReadsSeveralTopics(source)) return Bounds(source, cancel).end;
  return WatcherOf(source)->WrittenEnds(kPatience, cancel);
}

std::optional<GroupPosition> KafkaConnector::FindGroup(const Relation& source,
                                                       const std::string& group,
                                                       const CancelToken& cancel) {
  if (!ReadsSeveralTopics(source)) {
    Relation in_group = source;
    in_group.options["properties.group.id"] = group;
    return PassingProbe(in_group)->Group(kPatience, cancel);
  }
  GroupPosition all;
  for (const auto& [number, topic] : NumberTopics(source, FirstTopics(source, cancel))) {
    const auto own = FindGroup(SourceOfTopic(source, number, topic), group, cancel);
    if (!own) continue;
    all.has_members = all.has_members || own->has_members;
    AddTopicOffsets(number, own->offsets, all.offsets);
  }
  return all;
}

std::unique_ptr<SourceReader> KafkaConnector::Open(const RelationPtr& source, const Offsets& from,
                                                   const std::vector<uint32_t>& columns,
                                                   std::function<void()> ready) {
  std::shared_ptr<TopicWatcher> watcher;
  try {
    CheckMessageOptions(*source);
    if (ReadsSeveralTopics(*source)) {
      const auto open = [this, columns, ready](const RelationPtr& single, const Offsets& start) {
        return Open(single, start, columns, ready);
      };
      return OpenTopicsReader(source, from, open, budget_, reaper_, ready);
    }
    watcher = WatcherOf(*source);
  } catch (const SqlError& error) {
    return std::make_unique<MisconfiguredReader>(error.message());
  }
  return OpenKafkaReader({.source = source, .from = from, .columns = columns}, std::move(watcher),
                         budget_, reaper_, std::move(ready));
}

void KafkaConnector::Forget(RelationId source) {
  const std::lock_guard lock(mutex_);
  auto entry = watchers_.extract(source);
  if (!entry) return;
  for (auto& [topic, watcher] : entry.mapped()) reaper_.Release(std::move(watcher));
}

std::vector<std::string> KafkaConnector::FirstTopics(const Relation& source,
                                                     const CancelToken& cancel) {
  std::vector<std::string> topics = ChooseTopics(source, {});
  if (HasTopicPattern(source)) {
    topics = ChooseTopics(
        source,
        PassingProbe(SourceOfTopic(source, 0, kListingTopic))->TopicNames(kPatience, cancel));
  }
  if (!topics.empty()) return topics;
  throw SqlError(SqlState::kUndefinedObject, HasTopicPattern(source)
                                                 ? "no Kafka topic matches the pattern"
                                                 : "the list of topics is empty");
}

OffsetRange KafkaConnector::BoundsOfTopics(const Relation& source, const CancelToken& cancel) {
  std::vector<std::string> existing;
  if (HasTopicPattern(source))
    existing = WatcherOf(SourceOfTopic(source, 0, kListingTopic))->TopicNames(kPatience, cancel);
  OffsetRange all;
  for (const auto& [number, topic] : NumberTopics(source, ChooseTopics(source, existing))) {
    const OffsetRange range = Bounds(SourceOfTopic(source, number, topic), cancel);
    AddTopicOffsets(number, range.first, all.first);
    AddTopicOffsets(number, range.end, all.end);
  }
  return all;
}

// The source may never be committed, so nothing is kept for it.
std::shared_ptr<TopicProbe> KafkaConnector::PassingProbe(const Relation& source) {
  const auto release = [this](TopicProbe* probe) {
    reaper_.Release(std::shared_ptr<TopicProbe>(probe));
  };
  return {new TopicProbe(ParseKafkaOptions(source)), release};
}

// ALTER SECRET and ALTER CONNECTION change a source's options, and not its id.
std::shared_ptr<TopicWatcher> KafkaConnector::WatcherOf(const Relation& source) {
  KafkaOptions options = ParseKafkaOptions(source);
  const std::lock_guard lock(mutex_);
  std::shared_ptr<TopicWatcher>& watcher = watchers_[source.id][options.topic];
  if (watcher && watcher->options() != options) reaper_.Release(std::exchange(watcher, nullptr));
  if (!watcher) watcher = std::make_shared<TopicWatcher>(std::move(options));
  return watcher;
}

}  // namespace freshet
