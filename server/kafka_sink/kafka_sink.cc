#include "server/kafka_sink/kafka_sink.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <variant>

#include "server/kafka/topic_probe.h"
#include "server/kafka_sink/kafka_sink_options.h"
#include "server/kafka_sink/ksql_record_writer.h"
#include "server/kafka_sink/record_writer.h"
#include "server/kafka_sink/sink_schemas.h"
#include "server/kafka_sink/table_updates.h"
#include "wire/kafka/transactional_producer.h"

namespace freshet {
namespace {

using kafka::TransactionalProducer;
using std::chrono::seconds;

constexpr seconds kCreatePatience{10};
constexpr seconds kDropPatience{3};
constexpr seconds kBusyTableInterval{2};  // As ksqlDB's commit interval is.

// In Feed::found, as they were at CREATE.
constexpr const char* kFoundId = "transactional_id";
constexpr const char* kFoundLimit = "message_limit_bytes";
constexpr const char* kFoundName = "name";

constexpr size_t kBrokersDefaultLimitBytes = 1'048'588;
constexpr size_t kLargestLimitBytes = size_t{64} << 20;

// Of the lists, and librdkafka's own, beside a record's bytes.
constexpr size_t kQueuedRecordBytes = 384;

size_t PayloadRoom(size_t batch_bytes) {
  return batch_bytes - std::min(batch_bytes, kafka::kRecordFramingBytes);
}

// Destroying a client waits for the network.
template <typename Client, typename Settings>
std::shared_ptr<Client> MakeReaped(Reaper& reaper, Settings settings) {
  return {new Client(std::move(settings)),
          [&reaper](Client* client) { reaper.Release(std::shared_ptr<Client>(client)); }};
}

using AnyRecordWriter = std::variant<RecordWriter, KsqlRecordWriter>;

AnyRecordWriter ChooseRecordWriter(const Relation& sink, const KafkaSinkOptions& options,
                                   RecordLimits limits, kafka::RecordList& out) {
  using std::in_place_type;
  if (sink.dialect == SqlDialect::kKsql)
    return AnyRecordWriter(in_place_type<KsqlRecordWriter>, sink, options, limits.now_bytes, out);
  return AnyRecordWriter(in_place_type<RecordWriter>, RecordShape(sink, options.messages.mapping),
                         options, limits, sink.feed.found.at(kFoundName), out);
}

bool WritesKsqlTable(const Relation& sink) {
  return sink.dialect == SqlDialect::kKsql && DefinitionOf(sink).is_table;
}

class TopicWriter final : public SinkWriter {
 public:
  TopicWriter(const Relation& sink, const KafkaSinkOptions& options, RecordLimits limits,
              std::shared_ptr<TransactionalProducer> producer, std::optional<Epoch> stored,
              MemoryBudget& budget, const CancelToken& cancel)
      : producer_(std::move(producer)),
        stored_(stored),
        cancel_(cancel),
        memory_(budget, MemoryUse::kQueries),
        writer_(ChooseRecordWriter(sink, options, limits, records_)) {
    if (WritesKsqlTable(sink)) updates_.emplace(sink, budget);
  }

  std::optional<Epoch> StoredPosition() override { return stored_; }

  void Write(const SinkBatch& batch, Refusals& refusals) override {
    if (!updates_) return Encode(batch, refusals);
    updates_->Add(batch.rows);
    if (updates_->is_full()) Finish(refusals);
  }

  void Finish(Refusals& refusals) override {
    if (updates_) updates_->Take([&](Batch rows) { Encode({std::move(rows)}, refusals); });
  }

  uint64_t Commit(Epoch position) override {
    if (!records_.entries.empty()) Send();
    const uint64_t bytes = producer_->Commit(static_cast<int64_t>(position), cancel_);
    std::exchange(records_, {});
    memory_.Resize(0);
    return bytes;
  }

 private:
  void Encode(const SinkBatch& batch, Refusals& refusals) {
    std::visit([&](auto& writer) { writer.Write(batch, refusals, [this] { Send(); }); }, writer_);
  }

  // The list that is sent, its copy in librdkafka's requests, and the one that fills meanwhile.
  void Send() {
    memory_.Resize(3 * records_.bytes.size() + records_.entries.size() * kQueuedRecordBytes);
    producer_->Send(records_, cancel_);
  }

  std::shared_ptr<TransactionalProducer> producer_;
  std::optional<Epoch> stored_;
  const CancelToken& cancel_;
  Reservation memory_;
  kafka::RecordList records_;
  AnyRecordWriter writer_;
  std::optional<TableUpdates> updates_;
};

class TopicTarget final : public SinkTarget {
 public:
  TopicTarget(const Relation& sink, MemoryBudget& budget, Reaper& reaper)
      : sink_(sink), options_(ParseKafkaSinkOptions(sink)), budget_(budget), reaper_(reaper) {}

  SinkHabits habits() const override {
    return {.interval = options_.commit_interval,
            .busy_interval = WritesKsqlTable(sink_) ? kBusyTableInterval : seconds(0)};
  }

  // What can be refused without leaving anything behind comes first.
  void Prepare(Relation& sink, const CancelToken& cancel) override {
    std::optional<RecordShape> shape;
    if (sink.dialect != SqlDialect::kKsql) {
      kafka::RecordList unused;
      const RecordWriter trial(shape.emplace(sink, options_.messages.mapping), options_, {}, "",
                               unused);
    }
    const std::string id = options_.id_prefix + '-' + sink.feed.found.at(kSinkToken);

    const std::shared_ptr<TopicProbe> probe = Probe(id);
    if (options_.new_topic) probe->CreateIfMissing(*options_.new_topic, kCreatePatience, cancel);
    const int32_t partitions = probe->Partitions(kCreatePatience, cancel).count;
    const std::optional<kafka::TopicSettings> topic = probe->Settings(kCreatePatience, cancel);
    const bool has_key = shape
                             ? !shape->key_columns.empty()
                             : std::ranges::any_of(DefinitionOf(sink).columns, &KsqlColumn::is_key);
    if (topic && topic->is_compacted && !has_key) {
      throw SqlError(SqlState::kInvalidTableDefinition,
                     fmt::format("Kafka topic \"{}\" is compacted, so its messages need keys",
                                 options_.client.topic))
          .WithHint(shape ? "Set option \"primary_key\"." : "Give the stream a key column.");
    }
    const size_t limit = BatchLimit(topic, options_.message_limit_bytes);
    // A sink that is prepared again has a delivery, which must not be fenced.
    if (!sink.feed.found.contains(kFoundId)) {
      Producer(id, partitions, limit, kCreatePatience)->Fence(cancel);
      probe->Committed(kCreatePatience, cancel);
    }
    if (shape) {
      SettleSchemas(*shape, options_, sink.feed, cancel);
    } else {
      SettleKsqlSchemas(sink, cancel);
    }

    sink.feed.found[kFoundId] = id;
    sink.feed.found.try_emplace(kFoundLimit, std::to_string(limit));
    sink.feed.found[kFoundName] = sink.name;
  }

  // A transaction that a crash left open would hold up the topic's consumers until it timed out.
  void Release() override {
    const std::string& id = sink_.feed.found.at(kFoundId);
    const CancelToken never;
    try {
      const std::shared_ptr<TopicProbe> probe = Probe(id);
      const int32_t partitions = probe->Partitions(kDropPatience, never).count;
      Producer(id, partitions, kBrokersDefaultLimitBytes, kDropPatience)->Fence(never);
      probe->DeleteGroup(kDropPatience, never);
    } catch (const SqlError& error) {
      if (error.state() == SqlState::kUndefinedObject) return;  // Offsets go with their topic.
      throw SqlError(error.state(), error.message())
          .WithDetail(fmt::format(
              "Consumer group \"{}\" and any open transaction are left until Kafka expires them.",
              id));
    }
  }

  std::unique_ptr<SinkWriter> Open(const CancelToken& cancel) override {
    const std::string& id = sink_.feed.found.at(kFoundId);
    const seconds patience =
        std::min(std::chrono::ceil<seconds>(options_.patience), kCreatePatience);
    const std::shared_ptr<TopicProbe> probe = Probe(id);
    const int32_t partitions = probe->Partitions(patience, cancel).count;

    // Were it to rise, rows that were refused would pass for ones that were written.
    const size_t first_limit = std::stoull(sink_.feed.found.at(kFoundLimit));
    const size_t limit = BatchLimit(probe->Settings(patience, cancel), first_limit);

    std::shared_ptr<TransactionalProducer> producer =
        Producer(id, partitions, limit, options_.patience);
    producer->Fence(cancel);
    // An offset that has expired cannot be told from none. ksqlDB's queries can be given another
    // topic, and their last position may then be that of the one before.
    const std::optional<Epoch> stored = sink_.dialect == SqlDialect::kKsql
                                            ? probe->GreatestCommitted(patience, cancel)
                                            : probe->Committed(patience, cancel);
    return std::make_unique<TopicWriter>(sink_, options_,
                                         RecordLimits{PayloadRoom(limit), PayloadRoom(first_limit)},
                                         std::move(producer), stored, budget_, cancel);
  }

 private:
  static size_t BatchLimit(const std::optional<kafka::TopicSettings>& topic,
                           std::optional<size_t> own) {
    const size_t of_topic = topic ? topic->limit_bytes : own.value_or(kBrokersDefaultLimitBytes);
    return std::min({of_topic, own.value_or(of_topic), kLargestLimitBytes});
  }

  std::shared_ptr<TopicProbe> Probe(const std::string& id) const {
    KafkaOptions client = options_.client;
    std::erase_if(client.properties,
                  [](const auto& property) { return kafka::IsForProducers(property.first); });
    client.properties["group.id"] = id;
    return MakeReaped<TopicProbe>(reaper_, std::move(client));
  }

  std::shared_ptr<TransactionalProducer> Producer(const std::string& id, int32_t partitions,
                                                  size_t limit_bytes,
                                                  std::chrono::milliseconds patience) const {
    return MakeReaped<TransactionalProducer>(
        reaper_, kafka::ProducerSettings{options_.client.topic, id, partitions, limit_bytes,
                                         patience, options_.client.properties, options_.placement});
  }

  Relation sink_;
  KafkaSinkOptions options_;
  MemoryBudget& budget_;
  Reaper& reaper_;
};

}  // namespace

std::unique_ptr<SinkTarget> MakeKafkaSink(const Relation& sink, MemoryBudget& budget,
                                          Reaper& reaper) {
  return std::make_unique<TopicTarget>(sink, budget, reaper);
}

}  // namespace freshet
