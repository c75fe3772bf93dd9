#include "server/kafka/kafka_reader.h"

#include <fmt/core.h>
#include <pthread.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "server/connectors/reader_queue.h"
#include "server/kafka/fetch_sizer.h"
#include "server/messages/chunk_builder.h"
#include "server/messages/encoding_options.h"
#include "wire/kafka/consumer.h"

namespace freshet {
namespace {

// Whatever the loop waits for interrupts it, so this only bounds a missed wake-up.
constexpr std::chrono::seconds kPollTimeout{5};

// A high watermark also counts markers and open transactions, so a small lag proves nothing.
constexpr int64_t kBacklogRecords = 1000;

// Between attempts to reach a schema registry.
constexpr std::chrono::milliseconds kFirstRegistryPause{100};
constexpr std::chrono::milliseconds kLongestRegistryPause{1000};

// False if it was stopped.
bool PauseUnlessStopped(std::chrono::milliseconds pause, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, pause, [] { return false; });
  return !stop.stop_requested();
}

// A broker fills a fetch from its first partition if it may, and the others' watermarks would stand
// still. So each partition gets an equal part.
kafka::Properties WithFairFetches(kafka::Properties properties, const Relation& source,
                                  size_t fetch_bytes) {
  constexpr size_t kLeastPartBytes = size_t{16} << 10;
  if (!source.timing.watermark || source.start.size() < 2 ||
      properties.contains("fetch.message.max.bytes"))
    return properties;
  const size_t part_bytes = std::max(fetch_bytes / source.start.size(), kLeastPartBytes);
  properties.try_emplace("max.partition.fetch.bytes", std::to_string(part_bytes));
  return properties;
}

// The partitions that the reader's owner does not want just now. Thread-safe.
class PausedPartitions {
 public:
  void Set(const std::set<int32_t>& partitions) {
    const std::lock_guard lock(mutex_);
    if (partitions == partitions_) return;
    partitions_ = partitions;
    if (consumer_ != nullptr) consumer_->Interrupt();
  }

  std::set<int32_t> Get() const {
    const std::lock_guard lock(mutex_);
    return partitions_;
  }

  // It is interrupted at each change, until it is replaced by null.
  void SetConsumer(kafka::Consumer* consumer) {
    const std::lock_guard lock(mutex_);
    consumer_ = consumer;
  }

 private:
  mutable std::mutex mutex_;  // Guards the rest.
  std::set<int32_t> partitions_;
  kafka::Consumer* consumer_ = nullptr;
};

// Lives on the reader's thread. A chunk is handed over when it is full, when another partition's
// records follow, or when librdkafka has nothing more: none ever waits to fill.
class FetchLoop final : private kafka::FetchHandler {
 public:
  FetchLoop(const ReadRequest& request, TopicWatcher& watcher, MemoryBudget& budget,
            ReaderQueue<SourceChunk>& queue, FetchSizer& sizer, const SchemaLookup& lookup,
            PausedPartitions& paused, std::stop_token stop)
      : request_(request),
        watcher_(watcher),
        topic_(watcher.options().topic),
        queue_(queue),
        sizer_(sizer),
        paused_(paused),
        stop_(std::move(stop)),
        fetched_(budget, MemoryUse::kSources),
        builder_(*request.source, request.columns, lookup),
        needs_(builder_.needs()),
        consumer_(
            watcher.options().topic,
            WithFairFetches(watcher.options().properties, *request.source, sizer.fetch_bytes()),
            sizer.fetch_bytes()) {
    paused_.SetConsumer(&consumer_);
  }
  FetchLoop(const FetchLoop&) = delete;
  FetchLoop& operator=(const FetchLoop&) = delete;
  ~FetchLoop() override { paused_.SetConsumer(nullptr); }

  // Until it is stopped or the fetch size changes, and then says where to go on from. Throws if
  // reading can never go on.
  Offsets Run() {
    const auto interrupt = [this] { consumer_.Interrupt(); };
    const std::stop_callback on_stop(stop_, interrupt);
    const TopicWatcher::Subscription on_change(watcher_, interrupt);
    while (!stop_.stop_requested()) {
      Follow(watcher_.status());
      FollowPauses();
      const kafka::Polled polled = consumer_.Poll(kPollTimeout, *this);
      HandOver();
      // As much again is fetched while those records are decoded.
      fetched_.Resize(polled.queue_was_full ? 2 * polled.memory_bytes : 0);
      const auto now = std::chrono::steady_clock::now();
      if (polled.queue_was_full && sizer_.Adjust(polled.memory_bytes, now)) break;
    }
    Offsets positions = request_.from;
    for (int32_t number = 0; number < consumer_.partitions(); ++number)
      positions[number] = partitions_[number].next_offset;
    return positions;
  }

 private:
  struct Partition {
    int64_t next_offset;
    std::string trouble;     // Its last fetch error, until it moves again.
    bool is_at_end = false;  // As its last chunk said.
  };

  void Follow(const TopicStatus& status) {
    const bool recovered = topic_was_out_ && status.outage.empty();
    const bool grew = status.partitions > consumer_.partitions();
    topic_was_out_ = !status.outage.empty();
    if (recovered || grew) consumer_.RefreshLeaders();
    if (status.partitions > 0) CheckNoPartitionIsGone(status.partitions);
    while (consumer_.partitions() < status.partitions) StartNextPartition();

    const auto troubled = std::ranges::find_if(
        partitions_, [](const Partition& partition) { return !partition.trouble.empty(); });
    const bool fetch_fails = status.outage.empty() && troubled != partitions_.end();
    queue_.SetOutage(fetch_fails ? troubled->trouble : status.outage);
  }

  void FollowPauses() {
    const std::set<int32_t> paused = paused_.Get();
    for (int32_t number = 0; number < consumer_.partitions(); ++number) {
      if (paused.contains(number)) {
        consumer_.StopPartition(number);
      } else {
        consumer_.RestartPartition(number, partitions_[number].next_offset);
      }
    }
  }

  void CheckNoPartitionIsGone(int32_t count) const {
    for (auto gone = request_.from.lower_bound(count); gone != request_.from.end(); ++gone) {
      if (gone->second > 0) throw Replaced(fmt::format("it has no partition {}", gone->first));
    }
  }

  // A partition that was added after the source starts at 0 rather than at its oldest record, so
  // that a loss to retention shows.
  void StartNextPartition() {
    const int32_t number = consumer_.partitions();
    int64_t offset = 0;
    for (const Offsets* offsets : {&request_.source->start, &request_.from}) {
      if (const auto found = offsets->find(number); found != offsets->end()) offset = found->second;
    }
    consumer_.StartNextPartition(offset);
    partitions_.push_back({.next_offset = offset});

    // Announce it, since an empty partition has nothing else to say.
    Advance(number, offset);
  }

  void OnRecord(const kafka::Record& record) override {
    if (stop_.stop_requested()) return;
    Message message{.partition = record.partition,
                    .offset = record.offset,
                    .value = record.value,
                    .tombstone = record.tombstone,
                    .topic = topic_};
    if (needs_.any()) AddParts(record, message);
    Advance(record.partition, record.offset);
    try {
      builder_.Add(message);
    } catch (const SqlError& error) {
      if (!OutlastRegistry(message, error.message())) return;
    }
    Advance(record.partition, record.offset + 1);
    if (builder_.full()) HandOver();
  }

  void AddParts(const kafka::Record& record, Message& message) {
    if (needs_.key) message.key = record.Key();
    if (needs_.timestamp) message.timestamp_millis = record.TimestampMillis();
    if (!needs_.headers) return;
    headers_.clear();
    while (const std::optional<kafka::Header> header = record.HeaderAt(headers_.size()))
      headers_.push_back({header->name, header->value});
    message.headers = headers_;
  }

  // Hands over what came before the message, and tries it again until its schema can be had. False
  // if the reader is stopped first.
  bool OutlastRegistry(const Message& message, std::string outage) {
    HandOver();
    if (!stop_.stop_requested()) spdlog::warn("{}; retrying", outage);
    for (auto pause = kFirstRegistryPause;; pause = std::min(2 * pause, kLongestRegistryPause)) {
      queue_.SetOutage(outage);
      if (!PauseUnlessStopped(pause, stop_)) return false;
      try {
        builder_.Add(message);
        queue_.SetOutage("");
        return true;
      } catch (const SqlError& error) {
        outage = error.message();
      }
    }
  }

  void OnPosition(int32_t partition, int64_t next_offset) override {
    const int64_t reached = partitions_[partition].next_offset;
    // A watermark must learn that a partition is read to its end, even if nothing was read.
    const bool is_news = request_.source->timing.watermark && !partitions_[partition].is_at_end;
    if (next_offset > reached || is_news) Advance(partition, std::max(next_offset, reached));
    partitions_[partition].trouble.clear();
  }

  void OnError(const kafka::FetchError& error) override {
    HandOver();
    std::string problem = fmt::format("could not read partition {} of Kafka topic \"{}\": {}",
                                      error.partition, watcher_.options().topic, error.cause);
    const bool started = error.partition >= 0 && error.partition < consumer_.partitions();
    if (started && error.kind == kafka::FetchError::Kind::kOutOfRange)
      throw OutOfRange(error.partition);
    if (error.kind != kafka::FetchError::Kind::kRetried)
      throw SqlError(SqlState::kDataCorrupted, std::move(problem));
    if (started) partitions_[error.partition].trouble = std::move(problem);
  }

  void Advance(int32_t partition, int64_t next_offset) {
    if (open_partition_ != partition) [[unlikely]] {
      HandOver();
      open_partition_ = partition;
    }
    partitions_[partition].next_offset = next_offset;
  }

  void HandOver() {
    if (!open_partition_) return;
    const int32_t number = *open_partition_;
    open_partition_.reset();
    Partition& partition = partitions_[number];
    partition.trouble.clear();

    SourceChunk chunk = builder_.Finish();
    chunk.partition = number;
    chunk.next_offset = partition.next_offset;
    chunk.end_offset = consumer_.HighWatermark(number);
    chunk.backlog = chunk.end_offset - partition.next_offset >= kBacklogRecords;
    partition.is_at_end = chunk.end_offset >= 0 && chunk.next_offset >= chunk.end_offset;
    queue_.Push(std::move(chunk));
  }

  SqlError Replaced(std::string_view sign) const {
    return SqlError(SqlState::kObjectNotInPrerequisiteState,
                    fmt::format("Kafka topic \"{}\" was replaced or truncated: {}",
                                watcher_.options().topic, sign))
        .WithHint(fmt::format("Drop the {} and create it again.", KindName(request_.source->kind)));
  }

  // The broker's refusal does not say on which side of its range the offset lies, so this asks.
  SqlError OutOfRange(int32_t partition) const {
    const int64_t offset = partitions_[partition].next_offset;
    std::string lost = fmt::format("offset {}", offset);
    try {
      OffsetRange range = watcher_.Bounds(std::chrono::seconds(2), CancelToken());
      if (offset >= range.first[partition])
        return Replaced(fmt::format("partition {} ended before offset {}", partition, offset));
      lost = fmt::format("offsets {} to {}", offset, range.first[partition] - 1);
    } catch (const SqlError& error) {
      lost += fmt::format(" ({})", error.message());
    }
    const bool is_table = request_.source->kind == RelationKind::kTable;
    return SqlError(SqlState::kObjectNotInPrerequisiteState,
                    fmt::format("records were lost before they were read: partition {} of Kafka "
                                "topic \"{}\" no longer retains {}",
                                partition, watcher_.options().topic, lost))
        .WithHint(fmt::format("Create {} again to start from the oldest record retained.",
                              is_table ? "the table" : "the source's views"));
  }

  const ReadRequest& request_;
  TopicWatcher& watcher_;
  std::string_view topic_;
  ReaderQueue<SourceChunk>& queue_;
  FetchSizer& sizer_;
  PausedPartitions& paused_;
  std::stop_token stop_;
  Reservation fetched_;
  ChunkBuilder builder_;
  MessageNeeds needs_;
  std::vector<MessageHeader> headers_;  // Of the current record.
  kafka::Consumer consumer_;
  std::vector<Partition> partitions_;
  std::optional<int32_t> open_partition_;  // Whose chunk is being built.
  bool topic_was_out_ = false;
};

// A reader's thread with all that it uses, which outlasts the reader until the thread has ended.
struct Fetcher {
  Fetcher(ReadRequest read, std::shared_ptr<TopicWatcher> topic, MemoryBudget& budget,
          std::function<void()> ready)
      : request(std::move(read)),
        watcher(std::move(topic)),
        queue(budget, QueueBytes(budget), std::move(ready)),
        thread([this, &budget](const std::stop_token& stop) { Run(budget, stop); }) {}

  void Run(MemoryBudget& budget, const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "kafka-reader");
    try {
      CancelToken stopping;
      const std::stop_callback on_stop(stop, [&] { stopping.Cancel(); });
      const SchemaLookup lookup = RegistryLookup(ParseMessageOptions(*request.source), stopping);
      FetchSizer sizer(QueueBytes(budget));
      while (!stop.stop_requested())
        request.from =
            FetchLoop(request, *watcher, budget, queue, sizer, lookup, paused, stop).Run();
    } catch (const SqlError& error) {
      // librdkafka refuses some options only here. The ALTER that corrects them opens a new reader.
      if (error.state() == SqlState::kInvalidParameterValue)
        return queue.SetOutage(error.message());
      queue.Fail(std::current_exception());
    } catch (...) {
      queue.Fail(std::current_exception());
    }
  }

  ReadRequest request;
  std::shared_ptr<TopicWatcher> watcher;
  ReaderQueue<SourceChunk> queue;
  PausedPartitions paused;
  std::jthread thread;
};

class KafkaReader final : public SourceReader {
 public:
  KafkaReader(std::shared_ptr<Fetcher> fetcher, Reaper& reaper)
      : fetcher_(std::move(fetcher)), reaper_(reaper) {}

  ~KafkaReader() override {
    fetcher_->queue.Close();
    fetcher_->thread.request_stop();
    reaper_.Release(std::move(fetcher_));
  }

  std::optional<SourceChunk> TryTake() override { return fetcher_->queue.TryTake(); }
  std::string Outage() const override { return fetcher_->queue.Outage(); }
  void Pause(const std::set<int32_t>& partitions) override { fetcher_->paused.Set(partitions); }
  void ReportDurable(const Offsets& offsets) override { fetcher_->watcher->CommitSoon(offsets); }

 private:
  std::shared_ptr<Fetcher> fetcher_;
  Reaper& reaper_;
};

}  // namespace

std::unique_ptr<SourceReader> OpenKafkaReader(ReadRequest request,
                                              std::shared_ptr<TopicWatcher> watcher,
                                              MemoryBudget& budget, Reaper& reaper,
                                              std::function<void()> ready) {
  return std::make_unique<KafkaReader>(
      std::make_shared<Fetcher>(std::move(request), std::move(watcher), budget, std::move(ready)),
      reaper);
}

}  // namespace freshet
