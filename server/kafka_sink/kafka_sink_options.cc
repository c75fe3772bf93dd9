#include "server/kafka_sink/kafka_sink_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "server/connectors/options.h"
#include "server/messages/flink_formats.h"
#include "server/messages/ksql_payload.h"

namespace freshet {
namespace {

constexpr const char* kIdPrefix = "transactional.id.prefix";
constexpr const char* kCommitInterval = "commit.interval.ms";
constexpr const char* kNewPartitions = "topic.partitions";
constexpr const char* kNewReplicas = "topic.replication.factor";
constexpr const char* kCreatesTopic = "properties.allow.auto.create.topics";
constexpr std::array<std::string_view, 4> kSinkOptions = {kIdPrefix, kCommitInterval,
                                                          kNewPartitions, kNewReplicas};

constexpr int64_t kDefaultCommitMillis = 100;
constexpr int64_t kDefaultPatienceMillis = 15'000;
constexpr int64_t kHourMillis = 3'600'000;
constexpr int64_t kMostListRecords = 16'384;
constexpr int64_t kMostListKilobytes = 2048;
constexpr int64_t kMostNewPartitions = 100'000;
constexpr size_t kLongestIdPrefix = 200;

// A snapshot is one transaction, however long it takes. Brokers allow 15 minutes unless told.
constexpr const char* kDefaultTransactionMillis = "600000";

SqlError CannotSet(std::string_view option, std::string reason) {
  return SqlError(SqlState::kFeatureNotSupported, fmt::format("cannot set option \"{}\"", option))
      .WithDetail(std::move(reason));
}

void RefuseSinkProperties(const Options& options) {
  constexpr const char* kOwnIds =
      "Each sink has a transactional id and a group of its own; transactional.id.prefix says how "
      "their names start.";
  constexpr std::pair<const char*, const char*> kRefused[] = {
      {"properties.transactional.id", kOwnIds},
      {"properties.group.id", kOwnIds},
      {"properties.partitioner", "A sink chooses partitions as Java's producer does."},
      {"properties.sticky.partitioning.linger.ms", "A sink chooses partitions itself."},
      {"properties.delivery.report.only.error", "Freshet decides what its Kafka clients report."},
  };
  for (const auto& [option, reason] : kRefused) {
    if (options.contains(option)) throw CannotSet(option, reason);
  }
}

// For the properties that the sink carries out itself.
std::optional<int64_t> TakeInteger(Options& options, const std::string& name, int64_t least,
                                   int64_t greatest = INT32_MAX) {
  const std::optional<int64_t> value = IntegerOption(options, name, least, greatest);
  options.erase(name);
  return value;
}

std::optional<kafka::NewTopic> TakeNewTopic(Options& options, const Feed& feed) {
  const bool creates = BooleanOption(options, kCreatesTopic).value_or(false);
  options.erase(kCreatesTopic);
  for (const char* detail : {kNewPartitions, kNewReplicas}) {
    if (!creates && options.contains(detail))
      throw InvalidOption(fmt::format("option \"{}\" needs {} = 'true'", detail, kCreatesTopic));
  }
  if (!creates) return std::nullopt;
  const auto count = [&](const char* name, int64_t greatest) {
    return static_cast<int32_t>(
        IntegerOption(options, name, 1, greatest).value_or(kafka::NewTopic::kBrokersDefault));
  };
  return kafka::NewTopic{.partitions = count(kNewPartitions, kMostNewPartitions),
                         .replicas = count(kNewReplicas, INT16_MAX),
                         .is_compacted = feed.format == MessageFormat::kUpsert};
}

std::string ReadIdPrefix(const Options& options) {
  std::string prefix = TextOption(options, kIdPrefix).value_or("freshet");
  if (prefix.empty() || prefix.size() > kLongestIdPrefix) {
    throw InvalidOption(
        fmt::format("option \"{}\" takes from 1 to {} bytes", kIdPrefix, kLongestIdPrefix));
  }
  return prefix;
}

void ReadConnectorOptions(const Relation& sink, KafkaSinkOptions& parsed) {
  Options options = ConnectorOptions(sink.options);
  RefuseSinkProperties(options);
  parsed.id_prefix = ReadIdPrefix(options);
  parsed.commit_interval = std::chrono::milliseconds(
      IntegerOption(options, kCommitInterval, 0, kHourMillis).value_or(kDefaultCommitMillis));
  parsed.new_topic = TakeNewTopic(options, sink.feed);
  parsed.message_limit_bytes =
      TakeInteger(options, "properties.message.max.bytes", 1000, 1'000'000'000);

  int64_t patience = kDefaultPatienceMillis;
  for (const char* name : {"properties.delivery.timeout.ms", "properties.message.timeout.ms"})
    patience = TakeInteger(options, name, 100, kHourMillis).value_or(patience);
  parsed.patience = std::chrono::milliseconds(patience);

  const auto at_most = [&](const char* name, int64_t most) {
    return std::min(TakeInteger(options, name, 1).value_or(most), most);
  };
  parsed.list_records = at_most("properties.queue.buffering.max.messages", kMostListRecords);
  parsed.list_bytes = at_most("properties.queue.buffering.max.kbytes", kMostListKilobytes) << 10;

  parsed.client = ParseKafkaClientOptions(options, kSinkOptions);
  parsed.client.properties.try_emplace("transaction.timeout.ms", kDefaultTransactionMillis);
}

// Leaves the options that a source takes too.
JsonStyle TakeJsonStyle(Options& options, const Feed& feed) {
  const auto named = [](std::string_view name) { return fmt::format("{}{}", kEncodePrefix, name); };
  const std::string instants = named("timestamptz.handling.mode");
  const std::string documents = named("jsonb.handling.mode");
  const std::string schemas = named("schemas.enable");

  using Instants = JsonStyle::Instants;
  const JsonStyle style{
      .instants = ChoiceOption<Instants>(options, instants,
                                         {{"utc_string", Instants::kText},
                                          {"utc_without_suffix", Instants::kTextWithoutZone},
                                          {"milli", Instants::kMillis},
                                          {"micro", Instants::kMicros}})
                      .value_or(Instants::kText),
      .quotes_json = ChoiceOption<bool>(options, documents, {{"string", true}, {"dynamic", false}})
                         .value_or(feed.format == MessageFormat::kDebezium)};
  if (BooleanOption(options, schemas).value_or(false)) {
    throw CannotSet("schemas.enable", "A sink writes JSON without Kafka Connect's schemas.")
        .WithHint("Give the consumer's converter schemas.enable=false, or use ENCODE AVRO.");
  }
  for (const std::string& name : {instants, documents, schemas}) options.erase(name);
  return style;
}

void RefuseReadingOptions(const EncodingOptions& part) {
  if (part.timestamp_unit && part.encoding != MessageEncoding::kProtobuf) {
    throw CannotSet("timestamp.unit", "Of a sink's encodings, only PROTOBUF takes it.")
        .WithHint("For JSON, there is timestamptz.handling.mode.");
  }
  if (!part.without_header.value_or(true)) {
    throw InvalidOptionValue("without_header", "false")
        .WithDetail("Each message of a topic is one record, so there is no header.");
  }
}

void ReadEncodeOptions(Relation sink, KafkaSinkOptions& parsed) {
  const MessageEncoding encoding = sink.feed.encoding;
  const bool is_flat = encoding == MessageEncoding::kCsv || encoding == MessageEncoding::kText ||
                       encoding == MessageEncoding::kBytes;
  if (sink.feed.format == MessageFormat::kDebezium && is_flat) {
    throw SqlError(
        SqlState::kFeatureNotSupported,
        fmt::format("ENCODE {} cannot hold the two rows of a Debezium event", EncodeName(encoding)))
        .WithHint("Use JSON, AVRO or PROTOBUF, or FORMAT UPSERT.");
  }
  if (sink.feed.key_encoding && sink.feed.key.empty())
    throw InvalidOption("KEY ENCODE needs option \"primary_key\"");
  if (encoding == MessageEncoding::kJson) parsed.json = TakeJsonStyle(sink.options, sink.feed);

  sink.feed.format = MessageFormat::kPlain;  // What a source cannot read, a sink may still write.
  parsed.messages = ParseMessageOptions(sink);
  RefuseReadingOptions(parsed.messages.value);
  EncodingOptions key = parsed.messages.key;
  if (key.timestamp_unit == parsed.messages.value.timestamp_unit) key.timestamp_unit.reset();
  RefuseReadingOptions(key);
}

}  // namespace

KafkaSinkOptions ParseKafkaSinkOptions(const Relation& sink) {
  if (sink.feed.kind != FeedKind::kMessageSink) {
    throw SqlError(SqlState::kInvalidTableDefinition, "a Kafka sink needs FORMAT and ENCODE")
        .WithHint("End the statement with FORMAT PLAIN ENCODE JSON or FORMAT UPSERT ENCODE JSON.");
  }
  KafkaSinkOptions parsed;
  ReadConnectorOptions(sink, parsed);
  if (sink.dialect == SqlDialect::kKsql) {
    parsed.messages = ParseMessageOptions(sink);
    parsed.placement = {.key_suffix_bytes = WindowBytes(DefinitionOf(sink).topic.window.kind)};
  } else if (HasFlinkFormats(sink)) {
    parsed.messages = ParseMessageOptions(sink);
    parsed.placement.fills_one_partition = parsed.messages.mapping->fills_one_partition;
  } else {
    ReadEncodeOptions(sink, parsed);
  }
  return parsed;
}

}  // namespace freshet
