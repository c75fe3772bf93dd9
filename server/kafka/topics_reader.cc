#include "server/kafka/topics_reader.h"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "server/connectors/reader_queue.h"
#include "server/kafka/topic_list.h"
#include "server/kafka/topic_probe.h"

namespace freshet {
namespace {

constexpr std::chrono::seconds kListingInterval{2};
constexpr std::chrono::seconds kListingPatience{3};

struct Listing {
  size_t bytes() const { return sizeof(Listing); }

  NumberedTopics topics;
};

// The thread that lists the topics of a pattern, which outlasts its reader until it has ended.
class TopicLister {
 public:
  TopicLister(RelationPtr source, MemoryBudget& budget, std::function<void()> ready)
      : source_(std::move(source)),
        probe_(ParseKafkaOptions(SourceOfTopic(*source_, 0, kListingTopic))),
        news_(budget, QueueBytes(budget), std::move(ready)),
        thread_([this](const std::stop_token& stop) { Run(stop); }) {}

  ReaderQueue<Listing>& news() { return news_; }

  void Stop() {
    news_.Close();
    stopping_.Cancel();
    thread_.request_stop();
  }

 private:
  void Run(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "kafka-lister");
    std::mutex mutex;
    std::unique_lock lock(mutex);
    NumberedTopics known;
    while (!stop.stop_requested()) {
      try {
        NumberedTopics topics = NumberTopics(
            *source_, ChooseTopics(*source_, probe_.TopicNames(kListingPatience, stopping_)));
        news_.SetOutage("");
        if (topics != known) news_.Push({topics});
        known = std::move(topics);
      } catch (const std::exception& error) {
        news_.SetOutage(error.what());
      }
      std::condition_variable_any().wait_for(lock, stop, kListingInterval, [] { return false; });
    }
  }

  RelationPtr source_;
  TopicProbe probe_;
  CancelToken stopping_;
  ReaderQueue<Listing> news_;
  std::jthread thread_;
};

class TopicsReader final : public SourceReader {
 public:
  TopicsReader(RelationPtr source, Offsets from, OpenTopic open, MemoryBudget& budget,
               Reaper& reaper, std::function<void()> ready)
      : source_(std::move(source)),
        from_(std::move(from)),
        open_(std::move(open)),
        reaper_(reaper) {
    if (HasTopicPattern(*source_)) {
      lister_ = std::make_shared<TopicLister>(source_, budget, std::move(ready));
    } else {
      Follow(NumberTopics(*source_, ChooseTopics(*source_, {})));
    }
  }

  ~TopicsReader() override {
    if (!lister_) return;
    lister_->Stop();
    reaper_.Release(std::move(lister_));
  }

  std::optional<SourceChunk> TryTake() override {
    while (const std::optional<Listing> listing =
               lister_ ? lister_->news().TryTake() : std::nullopt)
      Follow(listing->topics);
    for (size_t asked = 0; asked < topics_.size(); ++asked) {
      const Topic& topic = topics_[turn_++ % topics_.size()];
      std::optional<SourceChunk> chunk = topic.reader->TryTake();
      if (!chunk) continue;
      for (BadRecord& bad : chunk->bad_records)
        bad.position = fmt::format("{}:{}:{}", topic.name, chunk->partition, bad.offset);
      chunk->partition = SourcePartition(topic.number, chunk->partition);
      from_[chunk->partition] = chunk->next_offset;
      return chunk;
    }
    return std::nullopt;
  }

  std::string Outage() const override {
    for (const Topic& topic : topics_) {
      if (std::string outage = topic.reader->Outage(); !outage.empty()) return outage;
    }
    return lister_ ? lister_->news().Outage() : "";
  }

  void Pause(const std::set<int32_t>& partitions) override {
    for (const Topic& topic : topics_) {
      std::set<int32_t> own;
      for (const int32_t partition : partitions) {
        if (partition / kPartitionsOfTopic == topic.number)
          own.insert(partition % kPartitionsOfTopic);
      }
      topic.reader->Pause(own);
    }
  }

  void ReportDurable(const Offsets& offsets) override {
    for (const Topic& topic : topics_)
      topic.reader->ReportDurable(OffsetsOfTopic(topic.number, offsets));
  }

 private:
  struct Topic {
    int32_t number;
    std::string name;
    std::unique_ptr<SourceReader> reader;
  };

  // A topic that was deleted is no longer read. Should it come back, it goes on from its position,
  // which shows that it was replaced.
  void Follow(const NumberedTopics& wanted) {
    std::erase_if(topics_, [&](const Topic& topic) { return !wanted.contains(topic.number); });
    for (const auto& [number, name] : wanted) {
      if (std::ranges::count(topics_, number, &Topic::number) > 0) continue;
      const auto single = std::make_shared<const Relation>(SourceOfTopic(*source_, number, name));
      topics_.push_back({number, name, open_(single, OffsetsOfTopic(number, from_))});
    }
  }

  RelationPtr source_;
  Offsets from_;  // Past all that was taken.
  OpenTopic open_;
  Reaper& reaper_;
  std::shared_ptr<TopicLister> lister_;
  std::vector<Topic> topics_;
  size_t turn_ = 0;
};

}  // namespace

std::unique_ptr<SourceReader> OpenTopicsReader(const RelationPtr& source, const Offsets& from,
                                               OpenTopic open, MemoryBudget& budget, Reaper& reaper,
                                               std::function<void()> ready) {
  return std::make_unique<TopicsReader>(source, from, std::move(open), budget, reaper,
                                        std::move(ready));
}

}  // namespace freshet
