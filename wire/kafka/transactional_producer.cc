#include "wire/kafka/transactional_producer.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "sql/types/sql_error.h"
#include "wire/kafka/client.h"

namespace freshet::kafka {
namespace {

using std::chrono::steady_clock;
using CallError = Owned<rd_kafka_error_t, rd_kafka_error_destroy>;

// librdkafka's calls cannot be interrupted, so waits are made of short ones.
constexpr std::chrono::milliseconds kWaitSlice{200};
constexpr std::chrono::milliseconds kAbortTimeout{500};
constexpr std::chrono::milliseconds kLongestOffsetWait{10'000};
constexpr std::chrono::seconds kPartitionCountAge{30};

constexpr size_t kKeylessRunBytes = size_t{512} << 10;  // Sent to one partition before the next.
constexpr size_t kDefaultBatchBytes = 1'000'000;
constexpr size_t kLeastMessageMaxBytes = 1000;  // librdkafka takes no less.

Properties ProducerProperties(const ProducerSettings& settings) {
  Properties properties = settings.properties;
  if (settings.transactional_id.empty()) {
    properties["enable.idempotence"] = "true";  // A retry must neither repeat nor reorder.
  } else {
    properties["transactional.id"] = settings.transactional_id;
  }
  properties["allow.auto.create.topics"] = "false";
  properties["message.max.bytes"] =
      std::to_string(std::max(settings.batch_limit_bytes, kLeastMessageMaxBytes));
  const size_t wanted = properties.contains("batch.size")
                            ? std::stoull(properties["batch.size"], nullptr, /*base=*/0)
                            : kDefaultBatchBytes;
  // librdkafka does not count a batch's header.
  const size_t room = std::max(settings.batch_limit_bytes, kRecordFramingBytes + 1);
  properties["batch.size"] = std::to_string(std::min(wanted, room - kRecordFramingBytes));

  // Only failures are reported, and as events, which lets a flush sleep instead of polling.
  properties["enabled_events"] = std::to_string(RD_KAFKA_EVENT_DR);
  properties["delivery.report.only.error"] = "true";

  // The caller's lists bound the queue.
  properties["queue.buffering.max.messages"] = "10000000";
  properties["queue.buffering.max.kbytes"] = "2147483647";
  return properties;
}

bool IsDenial(rd_kafka_resp_err_t error) {
  return error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
         error == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
         error == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED ||
         error == RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
}

}  // namespace

struct TransactionalProducer::Impl {
  explicit Impl(ProducerSettings given)
      : settings(std::move(given)),
        client(RD_KAFKA_PRODUCER, ProducerProperties(settings)),
        topic(client.OpenTopic(settings.topic)),
        events(rd_kafka_queue_get_main(client.get())) {}

  SqlError Failure(rd_kafka_resp_err_t code, std::string_view cause) const {
    SqlError error(IsDenial(code) ? SqlState::kInsufficientPrivilege : SqlState::kConnectionFailure,
                   fmt::format("could not write to Kafka topic \"{}\": {}", settings.topic, cause));
    if (!IsDenial(code) || settings.transactional_id.empty()) return error;
    return std::move(error).WithHint(fmt::format(
        "Allow writing to the topic and transactional id \"{0}\", and reading as group \"{0}\".",
        settings.transactional_id));
  }

  void Check(const CallError& error) const {
    if (error) throw Failure(rd_kafka_error_code(error.get()), rd_kafka_error_string(error.get()));
  }

  SqlError Silence(std::string_view awaited) const {
    const std::string cause = client.LastConnectionFailure();
    return Failure(RD_KAFKA_RESP_ERR__TIMED_OUT,
                   fmt::format("no {} in {} ms{}{}", awaited, settings.patience.count(),
                               cause.empty() ? "" : ", after ", cause));
  }

  // Other events tell of what librdkafka retries.
  void CheckDeliveries() const {
    using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;
    while (const Event event{rd_kafka_queue_poll(events.get(), 0)}) {
      if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_DR) continue;
      const rd_kafka_message_t* message = rd_kafka_event_message_next(event.get());
      if (message == nullptr || message->err == RD_KAFKA_RESP_ERR_NO_ERROR) continue;
      throw Failure(message->err, rd_kafka_err2str(message->err));
    }
  }

  // For a call that goes on in the background when it times out. False if patience runs out.
  template <typename Call>
  bool Resume(Call call, const CancelToken& cancel) const {
    const steady_clock::time_point deadline = steady_clock::now() + settings.patience;
    do {
      cancel.ThrowIfCancelled();
      const CallError error(call(client.get(), Millis(kWaitSlice)));
      if (!error) return true;
      if (rd_kafka_error_is_retriable(error.get()) == 0) Check(error);
      CheckDeliveries();
    } while (steady_clock::now() < deadline);
    return false;
  }

  void AwaitAcknowledgement(const CancelToken& cancel) const {
    cancel.ThrowIfCancelled();
    int waiting = rd_kafka_outq_len(client.get());
    steady_clock::time_point progressed = steady_clock::now();
    while (rd_kafka_flush(client.get(), Millis(kWaitSlice)) != RD_KAFKA_RESP_ERR_NO_ERROR) {
      cancel.ThrowIfCancelled();
      CheckDeliveries();
      if (const int left = rd_kafka_outq_len(client.get()); left < waiting) {
        waiting = left;
        progressed = steady_clock::now();
      }
      if (steady_clock::now() - progressed > settings.patience) throw Silence("acknowledgement");
    }
    CheckDeliveries();
  }

  // Without an answer, the count stays as it was.
  void CountPartitions() {
    counted_at = steady_clock::now();
    const rd_kafka_metadata_t* answer = nullptr;
    const rd_kafka_resp_err_t error =
        rd_kafka_metadata(client.get(), /*all_topics=*/0, topic.get(), &answer, Millis(kWaitSlice));
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR) return;
    const Metadata metadata(answer);
    if (metadata->topic_cnt == 1 && metadata->topics[0].partition_cnt > 0)
      settings.partitions = metadata->topics[0].partition_cnt;
  }

  void Begin() {
    if (steady_clock::now() - counted_at > kPartitionCountAge) CountPartitions();
    Check(CallError(rd_kafka_begin_transaction(client.get())));
    is_open = true;
    keyless_bytes += kKeylessRunBytes;
  }

  int32_t PartitionOf(const RecordList::Entry& entry) {
    const Placement& placement = settings.placement;
    if (placement.fills_one_partition) return 0;
    if (entry.key) {
      const std::string_view key = sent.at(*entry.key);
      return rd_kafka_msg_partitioner_murmur2(topic.get(), key.data(),
                                              key.size() - placement.key_suffix_bytes,
                                              settings.partitions, nullptr, nullptr);
    }
    keyless_bytes += entry.size();
    return static_cast<int32_t>(keyless_bytes / kKeylessRunBytes % settings.partitions);
  }

  // Leaves `messages` in the order of their partitions, and `ends` with where each one's end.
  void Arrange() {
    places.clear();
    ends.assign(settings.partitions, 0);
    for (const RecordList::Entry& entry : sent.entries) {
      places.push_back(PartitionOf(entry));
      ++ends[places.back()];
      transaction_bytes += entry.size();
    }
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), size_t{0});
    messages.assign(places.size(), {});
    for (size_t index = 0; index < places.size(); ++index) {
      const auto& [key, value] = sent.entries[index];
      rd_kafka_message_t& message = messages[ends[places[index]]++];
      if (!sent.details.empty()) message.offset = static_cast<int64_t>(index);
      if (key) {
        message.key = sent.bytes.data() + key->start;
        message.key_len = key->size;
      }
      if (value) {
        message.payload = sent.bytes.data() + value->start;
        message.len = value->size;
      }
    }
  }

  // librdkafka's call for a batch takes no times or headers. The message's offset is its entry.
  bool ProduceWithDetails(int32_t partition, rd_kafka_message_t& message) const {
    const RecordList::Details& details = sent.details[message.offset];
    Owned<rd_kafka_headers_t, rd_kafka_headers_destroy> headers(
        details.header_count > 0 ? rd_kafka_headers_new(details.header_count) : nullptr);
    for (const auto& [name, value] :
         std::span(sent.headers).subspan(details.first_header, details.header_count)) {
      rd_kafka_header_add(headers.get(), sent.at(name).data(), static_cast<ssize_t>(name.size),
                          value ? sent.at(*value).data() : nullptr,
                          value ? static_cast<ssize_t>(value->size) : 0);
    }
    rd_kafka_headers_t* given = headers.release();
    message.err = rd_kafka_producev(
        client.get(), RD_KAFKA_VTYPE_RKT, topic.get(), RD_KAFKA_VTYPE_PARTITION, partition,
        RD_KAFKA_VTYPE_KEY, message.key, message.key_len, RD_KAFKA_VTYPE_VALUE, message.payload,
        message.len, RD_KAFKA_VTYPE_TIMESTAMP, details.timestamp_millis, RD_KAFKA_VTYPE_HEADERS,
        given, RD_KAFKA_VTYPE_END);
    if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) headers.reset(given);  // Otherwise it owns them.
    return message.err == RD_KAFKA_RESP_ERR_NO_ERROR;
  }

  void Produce(int32_t partition, std::span<rd_kafka_message_t> part) const {
    const auto count = static_cast<int>(part.size());
    if (count == 0) return;
    const auto is_taken = [&](rd_kafka_message_t& message) {
      return ProduceWithDetails(partition, message);
    };
    if (sent.details.empty() ? rd_kafka_produce_batch(topic.get(), partition, /*msgflags=*/0,
                                                      part.data(), count) == count
                             : std::ranges::all_of(part, is_taken))
      return;
    CheckDeliveries();
    const auto failed = std::ranges::find_if(
        part, [](const auto& message) { return message.err != RD_KAFKA_RESP_ERR_NO_ERROR; });
    ErrorText fatal{};
    const bool is_fatal = rd_kafka_fatal_error(client.get(), fatal.data(), fatal.size()) != 0;
    throw Failure(failed->err, is_fatal ? fatal.data() : rd_kafka_err2str(failed->err));
  }

  void Send(RecordList& records) {
    std::swap(sent, records);
    records.bytes.clear();
    records.entries.clear();
    records.details.clear();
    records.headers.clear();

    Arrange();
    size_t start = 0;
    for (int32_t partition = 0; partition < settings.partitions; ++partition) {
      const size_t end = ends[partition];
      Produce(partition, std::span(messages).subspan(start, end - start));
      start = end;
    }
  }

  // This call cannot be resumed, but the brokers have only just answered.
  void StoreNumber(int64_t number) const {
    const PartitionList offsets = ListPartitions(settings.topic, 1, number);
    const Owned<rd_kafka_consumer_group_metadata_t, rd_kafka_consumer_group_metadata_destroy> group(
        rd_kafka_consumer_group_metadata_new(settings.transactional_id.c_str()));
    Check(CallError(rd_kafka_send_offsets_to_transaction(
        client.get(), offsets.get(), group.get(),
        Millis(std::min(settings.patience, kLongestOffsetWait)))));
  }

  ProducerSettings settings;
  RecordList sent;  // librdkafka points into it, so it outlives the client.
  Client client;
  TopicHandle topic;
  Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> events;

  bool is_open = false;
  uint64_t transaction_bytes = 0;
  uint64_t keyless_bytes = std::random_device()();
  steady_clock::time_point counted_at;

  // Kept only to reuse their memory.
  std::vector<int32_t> places;
  std::vector<size_t> ends;
  std::vector<rd_kafka_message_t> messages;
};

TransactionalProducer::TransactionalProducer(ProducerSettings settings)
    : impl_(std::make_unique<Impl>(std::move(settings))) {}

TransactionalProducer::~TransactionalProducer() {
  if (!impl_->is_open) return;
  // Aborting waits for the reports of the records that it drops, which have to be taken.
  rd_kafka_t* producer = impl_->client.get();
  const steady_clock::time_point deadline = steady_clock::now() + kAbortTimeout;
  do {
    while (rd_kafka_event_t* event = rd_kafka_queue_poll(impl_->events.get(), 0))
      rd_kafka_event_destroy(event);
    const CallError error(rd_kafka_abort_transaction(producer, Millis(kAbortTimeout / 10)));
    if (!error || rd_kafka_error_is_retriable(error.get()) == 0) return;
  } while (steady_clock::now() < deadline);
}

void TransactionalProducer::Fence(const CancelToken& cancel) {
  impl_->CountPartitions();  // Unless it is connected, the next call first rests half a second.
  if (impl_->Resume(rd_kafka_init_transactions, cancel)) return;
  throw impl_->Silence("answer from the transaction coordinator")
      .WithHint(
          "A cluster of fewer than three brokers needs a lower "
          "transaction.state.log.replication.factor and transaction.state.log.min.isr.");
}

void TransactionalProducer::Send(RecordList& records, const CancelToken& cancel) {
  Impl& self = *impl_;
  if (!self.is_open) self.Begin();
  self.AwaitAcknowledgement(cancel);
  self.Send(records);
}

void TransactionalProducer::SendAlone(ProducerSettings settings, RecordList& records,
                                      const CancelToken& cancel) {
  Impl self(std::move(settings));
  const steady_clock::time_point deadline = steady_clock::now() + self.settings.patience;
  for (self.CountPartitions(); self.settings.partitions == 0; self.CountPartitions()) {
    cancel.ThrowIfCancelled();
    if (steady_clock::now() > deadline) throw self.Silence("sign of the topic");
    std::this_thread::sleep_for(kWaitSlice / 10);
  }
  self.Send(records);
  self.AwaitAcknowledgement(cancel);
}

uint64_t TransactionalProducer::Commit(int64_t number, const CancelToken& cancel) {
  Impl& self = *impl_;
  if (!self.is_open) self.Begin();
  self.AwaitAcknowledgement(cancel);
  self.StoreNumber(number);
  if (!self.Resume(rd_kafka_commit_transaction, cancel)) throw self.Silence("answer to a commit");
  self.is_open = false;

  // An idle producer holds no buffers.
  std::exchange(self.sent, {});
  std::exchange(self.messages, {});
  return std::exchange(self.transaction_bytes, 0);
}

}  // namespace freshet::kafka
