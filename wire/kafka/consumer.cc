#include "wire/kafka/consumer.h"

#include <exception>
#include <set>
#include <span>
#include <utility>

#include "storage/runtime/check.h"
#include "wire/kafka/client.h"

namespace freshet::kafka {
namespace {

// librdkafka's own memory for a queued record, beside its value.
constexpr size_t kRecordOverheadBytes = 256;

// The "kbytes" of queued.max.messages.kbytes. Were our limit above librdkafka's, a queue that it
// found full could go unnoticed, and fetching would rest for a second.
constexpr size_t kQueueLimitUnit = 1000;

constexpr std::chrono::milliseconds kRefreshTimeout{500};

// A consumer counts as busy for this long after a poll that found so many records.
constexpr size_t kBusyRecords = 256;
constexpr std::chrono::milliseconds kBusyTime{200};

// librdkafka stops fetching while its queue holds this much.
struct QueueLimit {
  size_t records;
  size_t bytes;
};

Properties ConsumerProperties(Properties properties, QueueLimit limit) {
  const std::string fetch_bytes = std::to_string(limit.bytes);
  if (!properties.contains("max.partition.fetch.bytes"))
    properties.try_emplace("fetch.message.max.bytes", fetch_bytes);
  if (!properties.contains("fetch.max.bytes")) {
    // This only has to be no more than a fetch. A larger record is delivered all the same.
    properties.try_emplace("message.max.bytes", fetch_bytes);
  }
  // A record ends the wait at once. This bounds how long a partition that was just started, or
  // has a new leader, is kept waiting by the others' idle fetch.
  properties.try_emplace("fetch.wait.max.ms", "100");
  properties.try_emplace("fetch.error.backoff.ms", "100");

  properties["queued.min.messages"] = std::to_string(limit.records);
  properties["queued.max.messages.kbytes"] = std::to_string(limit.bytes / kQueueLimitUnit);
  properties["isolation.level"] = "read_committed";
  properties["auto.offset.reset"] = "error";
  properties["allow.auto.create.topics"] = "false";
  properties["enable.partition.eof"] = "true";
  properties["enable.auto.commit"] = "false";
  properties["enable.auto.offset.store"] = "false";
  properties.erase("group.id");
  return properties;
}

FetchError::Kind Classify(rd_kafka_resp_err_t error) {
  switch (error) {
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
      return FetchError::Kind::kOutOfRange;
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
      return FetchError::Kind::kUnreadable;
    default:
      return FetchError::Kind::kRetried;
  }
}

}  // namespace

std::optional<std::string_view> Record::Key() const {
  if (message->key == nullptr) return std::nullopt;
  return std::string_view(static_cast<const char*>(message->key), message->key_len);
}

std::optional<int64_t> Record::TimestampMillis() const {
  const int64_t millis = rd_kafka_message_timestamp(message, nullptr);
  return millis == -1 ? std::nullopt : std::optional(millis);
}

std::optional<Header> Record::HeaderAt(size_t index) const {
  rd_kafka_headers_t* headers = nullptr;
  const char* name = nullptr;
  const void* bytes = nullptr;
  size_t size = 0;
  if (rd_kafka_message_headers(message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR ||
      rd_kafka_header_get_all(headers, index, &name, &bytes, &size) != RD_KAFKA_RESP_ERR_NO_ERROR)
    return std::nullopt;
  if (bytes == nullptr) return Header{name};
  return Header{name, std::string_view(static_cast<const char*>(bytes), size)};
}

// Records are taken through rd_kafka_consume_callback_queue, which empties the queue under one
// lock. The batch calls lock it for every record, and wait until their array is full.
struct Consumer::Impl {
  // One call of Poll.
  struct Drain {
    Impl& consumer;
    FetchHandler& handler;
    size_t records = 0;
    size_t bytes = 0;
    bool resumed = false;
    std::exception_ptr thrown;
  };

  Impl(std::string topic_name, Properties properties, size_t fetch_bytes)
      : name(std::move(topic_name)),
        limit{.records = 2 * fetch_bytes / kRecordOverheadBytes,
              .bytes = fetch_bytes / kQueueLimitUnit * kQueueLimitUnit},
        client(RD_KAFKA_CONSUMER, ConsumerProperties(std::move(properties), limit)),
        topic(client.OpenTopic(name)),
        queue(rd_kafka_queue_new(client.get())) {
    client.broker_threads().Join();
  }

  ~Impl() {
    for (int32_t partition = 0; partition < partitions; ++partition) Stop(partition);
  }

  void Stop(int32_t partition) {
    if (stopped.insert(partition).second) rd_kafka_consume_stop(topic.get(), partition);
    has_stopped = true;
  }

  static void OnMessage(rd_kafka_message_t* message, void* opaque) noexcept {
    Drain& drain = *static_cast<Drain*>(opaque);
    if (drain.thrown) return;
    try {
      if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) [[unlikely]] {
        HandleEvent(*message, drain.handler);
        return;
      }
      ++drain.records;
      drain.bytes += message->len + message->key_len;
      drain.consumer.ResumeIfQueueWasFull(drain);
      drain.handler.OnRecord({.partition = message->partition,
                              .offset = message->offset,
                              .tombstone = message->payload == nullptr,
                              .value = {static_cast<const char*>(message->payload), message->len},
                              .message = message});
    } catch (...) {
      drain.thrown = std::current_exception();
    }
  }

  static void HandleEvent(const rd_kafka_message_t& event, FetchHandler& handler) {
    switch (event.err) {
      case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        handler.OnPosition(event.partition, event.offset);
        break;
      case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
      case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
      case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
        break;  // Often just stale metadata, and nothing would say when it has passed.
      default:
        handler.OnError({Classify(event.err), event.partition, rd_kafka_message_errstr(&event)});
    }
  }

  // A broker's thread that has found the queue full sleeps for up to a second, and emptying the
  // queue does not wake it. A request does, so each leader gets one whose answer nobody awaits.
  void ResumeIfQueueWasFull(Drain& drain) const {
    if (drain.resumed || (drain.records < limit.records && drain.bytes < limit.bytes)) return;
    drain.resumed = true;
    WakeLeaders();
  }

  void WakeLeaders() const {
    const PartitionList list = ListPartitions(name, partitions, RD_KAFKA_OFFSET_END);
    rd_kafka_offsets_for_times(client.get(), list.get(), /*timeout_ms=*/0);
  }

  // A broker's thread allocates each record and this one frees it, and both count references to its
  // partition. Taking turns on one core, they need a sixth to a half less CPU time than on two.
  void PlaceThreads(size_t polled_records) {
    const auto now = std::chrono::steady_clock::now();
    if (polled_records >= kBusyRecords) busy_until = now + kBusyTime;
    if (now < busy_until) {
      client.broker_threads().Gather();
    } else {
      client.broker_threads().Spread();
    }
  }

  void ReportPositions(FetchHandler& handler) const {
    const PartitionList list = ListPartitions(name, partitions, RD_KAFKA_OFFSET_INVALID);
    rd_kafka_position(client.get(), list.get());
    for (const rd_kafka_topic_partition_t& position : std::span(list->elems, list->cnt)) {
      if (position.offset >= 0) handler.OnPosition(position.partition, position.offset);
    }
  }

  std::string name;
  QueueLimit limit;
  Client client;
  TopicHandle topic;
  Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> queue;
  int32_t partitions = 0;
  std::set<int32_t> stopped;
  bool has_stopped = false;  // Some partition, at some time.
  std::chrono::steady_clock::time_point busy_until;
};

Consumer::Consumer(const std::string& topic, Properties properties, size_t fetch_bytes)
    : impl_(std::make_unique<Impl>(topic, std::move(properties), fetch_bytes)) {}

Consumer::~Consumer() = default;

int32_t Consumer::partitions() const { return impl_->partitions; }

void Consumer::StartNextPartition(int64_t offset) {
  const int result = rd_kafka_consume_start_queue(impl_->topic.get(), impl_->partitions, offset,
                                                  impl_->queue.get());
  FRESHET_CHECK(result == 0, "cannot start partition {} at offset {}", impl_->partitions, offset);
  ++impl_->partitions;
}

void Consumer::StopPartition(int32_t partition) { impl_->Stop(partition); }

void Consumer::RestartPartition(int32_t partition, int64_t offset) {
  if (impl_->stopped.erase(partition) == 0) return;
  const int result =
      rd_kafka_consume_start_queue(impl_->topic.get(), partition, offset, impl_->queue.get());
  FRESHET_CHECK(result == 0, "cannot restart partition {} at offset {}", partition, offset);
}

void Consumer::RefreshLeaders() {
  const rd_kafka_metadata_t* answer = nullptr;
  const auto error = rd_kafka_metadata(impl_->client.get(), /*all_topics=*/0, impl_->topic.get(),
                                       &answer, Millis(kRefreshTimeout));
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) rd_kafka_metadata_destroy(answer);
}

Polled Consumer::Poll(std::chrono::milliseconds timeout, FetchHandler& handler) {
  Impl::Drain drain{.consumer = *impl_, .handler = handler};
  const int served =
      rd_kafka_consume_callback_queue(impl_->queue.get(), Millis(timeout), Impl::OnMessage, &drain);
  if (drain.thrown) std::rethrow_exception(drain.thrown);
  impl_->PlaceThreads(drain.records);

  // Transaction markers take room in the queue and move the position, but reach no callback. Nor
  // do the records of a stopped partition, which may have filled it whatever their number.
  if (std::cmp_greater(served, drain.records)) {
    if (impl_->has_stopped && std::cmp_greater(served, drain.records + impl_->partitions))
      impl_->WakeLeaders();
    drain.records = static_cast<size_t>(served);
    impl_->ResumeIfQueueWasFull(drain);
    impl_->ReportPositions(handler);
  }
  return {.memory_bytes = drain.bytes + drain.records * kRecordOverheadBytes,
          .queue_was_full = drain.resumed};
}

void Consumer::Interrupt() { rd_kafka_queue_yield(impl_->queue.get()); }

int64_t Consumer::HighWatermark(int32_t partition) const {
  int64_t low = -1;
  int64_t high = -1;
  rd_kafka_get_watermark_offsets(impl_->client.get(), impl_->name.c_str(), partition, &low, &high);
  return high;
}

}  // namespace freshet::kafka
