#include "server/flink/kafka_table.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "server/connectors/duration_option.h"
#include "server/flink/kafka_properties.h"
#include "server/flink/kafka_startup.h"
#include "server/flink/table_format.h"
#include "server/flink/table_options.h"
#include "server/kafka/kafka_options.h"
#include "server/messages/flink_formats.h"
#include "wire/formats/java_values.h"

namespace freshet {
namespace {

constexpr const char* kKeyFormat = "key.format";
constexpr const char* kKeyFields = "key.fields";
constexpr const char* kKeyFieldsPrefix = "key.fields-prefix";
constexpr const char* kValueFields = "value.fields-include";
constexpr const char* kIdleTimeout = "scan.watermark.idle-timeout";
constexpr const char* kPartitioner = "sink.partitioner";

constexpr const char* kSharedKafkaOptions[] = {"connector",
                                               "topic",
                                               "topic-pattern",
                                               kKeyFormat,
                                               kKeyFieldsPrefix,
                                               "value.format",
                                               kValueFields,
                                               "scan.bounded.mode",
                                               "scan.bounded.specific-offsets",
                                               "scan.bounded.timestamp-millis",
                                               kIdleTimeout};
constexpr const char* kAppendingKafkaOptions[] = {"format",
                                                  kKeyFields,
                                                  "scan.startup.mode",
                                                  "scan.startup.specific-offsets",
                                                  "scan.startup.timestamp-millis",
                                                  kPartitioner};
constexpr const char* kIdleKafkaOptions[] = {"scan.parallelism",
                                             "scan.topic-partition-discovery.interval",
                                             "scan.watermark.alignment.group",
                                             "scan.watermark.alignment.max-drift",
                                             "scan.watermark.alignment.update-interval",
                                             "scan.watermark.emit.strategy",
                                             "sink.buffer-flush.interval",
                                             "sink.buffer-flush.max-rows",
                                             "sink.delivery-guarantee",
                                             "sink.parallelism",
                                             "sink.semantic",
                                             "sink.transaction-naming-strategy",
                                             "sink.transactional-id-prefix"};

struct MetadataKey {
  std::string_view key;
  MessagePart part;
  std::string_view member;  // Of a change event.
};

constexpr MetadataKey kKafkaMetadata[] = {
    {"topic", MessagePart::kTopic},
    {"partition", MessagePart::kPartition},
    {"offset", MessagePart::kOffset},
    {"timestamp", MessagePart::kTimestamp},
    {"headers", MessagePart::kHeaderMap},
    {"value.schema", MessagePart::kChangeSource, "schema"},
    {"value.ingestion-timestamp", MessagePart::kChangeSource, "ts_ms"},
    {"value.source.timestamp", MessagePart::kChangeSource, "source.ts_ms"},
    {"value.source.database", MessagePart::kChangeSource, "source.db"},
    {"value.source.schema", MessagePart::kChangeSource, "source.schema"},
    {"value.source.table", MessagePart::kChangeSource, "source.table"},
    {"value.source.properties", MessagePart::kChangeSource, "source"},
};

bool IsPhysicalColumn(const ColumnDefinition& column) {
  return !column.generated && !column.included && !column.hidden;
}

bool CanHoldMetadata(Type type, const Inclusion& inclusion) {
  const MessagePart part = inclusion.part;
  if (part == MessagePart::kTimestamp || inclusion.header.ends_with("ts_ms"))
    return type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz;
  if (part == MessagePart::kHeaderMap || inclusion.header == "source") {
    if (type.id != TypeId::kMap || !IsCharacterType(MapKeyType(type).id)) return false;
    const TypeId value = MapValueType(type).id;
    return IsCharacterType(value) || (part == MessagePart::kHeaderMap && value == TypeId::kBytea);
  }
  const bool is_number = part == MessagePart::kPartition || part == MessagePart::kOffset;
  return IsCharacterType(type.id) ||
         (is_number && type.id >= TypeId::kInt16 && type.id <= TypeId::kNumeric);
}

// What a source and a sink have in common, but for the topic.
Options ClientOptionsOf(const Options& table, std::vector<std::string>& notices) {
  Options client = TranslateKafkaProperties(table, notices);
  client["connector"] = "kafka";
  Options trial = client;
  trial["topic"] = "trial";
  trial.try_emplace("properties.bootstrap.servers", "trial");
  ParseKafkaClientOptions(trial, {});
  return client;
}

// A table's options, checked as far as they can be without knowing its use.
class KafkaTable {
 public:
  KafkaTable(const FlinkTable& table, bool upserts, std::vector<std::string>& notices)
      : table_(table),
        options_(table.options),
        upserts_(upserts),
        value_(options_, ValueFormatOption()),
        properties_(ClientOptionsOf(options_, notices)) {
    if (upserts || options_.contains(kKeyFormat)) key_.emplace(options_, kKeyFormat);
    CheckOptionNames(notices);
    CheckPrimaryKey();
    CheckMetadata();
    ReadKeyFields();
    RequiredOption(options_, "properties.bootstrap.servers");
  }

  void DefineSource(Relation& source) const {
    source.feed.kind = FeedKind::kMessages;
    source.options =
        TranslateKafkaStartup(options_, upserts_ ? "earliest-offset" : "group-offsets");
    for (const auto& [option, value] : properties_) {
      const size_t skipped =
          option.starts_with(kKafkaPropertyPrefix) ? kKafkaPropertyPrefix.size() : 0;
      if (!kafka::IsForProducers(option.substr(skipped))) source.options[option] = value;
    }
    DefineFormats(source);
    if (source.timing.watermark && options_.contains(kIdleTimeout))
      source.timing.watermark->idle_timeout_ms =
          DurationOptionMillis(kIdleTimeout, options_.at(kIdleTimeout));
    if (source.feed.format != MessageFormat::kPlain) AddDeletedColumn(table_, source);
  }

  void DefineSink(Relation& sink) const {
    if (options_.contains("topic-pattern") ||
        RequiredOption(options_, "topic").find(';') != std::string::npos) {
      throw SqlError(
          SqlState::kFeatureNotSupported,
          fmt::format("cannot write to table \"{}\", which has several topics", table_.name));
    }
    for (const ColumnDefinition& column : sink.columns) {
      if (!column.included) continue;
      const MessagePart part = column.included->part;
      if (part == MessagePart::kTimestamp || part == MessagePart::kHeaderMap) continue;
      throw SqlError(SqlState::kInvalidTableDefinition,
                     fmt::format("cannot write metadata column \"{}\"", column.name))
          .WithHint("Declare it VIRTUAL. Only timestamp and headers can be written.");
    }
    sink.feed.kind = FeedKind::kMessageSink;
    sink.options = properties_;
    sink.options.erase("properties.group.id");
    sink.options["topic"] = options_.at("topic");
    sink.options["properties.allow.auto.create.topics"] = "true";
    DefineFormats(sink);
    if (BooleanOption(options_, value_.prefix() + "schema-include").value_or(false))
      throw InvalidOption(
          fmt::format("cannot write with option \"{}schema-include\"", value_.prefix()));
    if (sink.feed.format == MessageFormat::kPlain) return;

    sink.feed.mode = upserts_ ? SinkMode::kUpsert : SinkMode::kChangelog;
    for (const uint32_t column : table_.primary_key)
      sink.feed.key.push_back(PlaceIn(sink, table_.columns[column].name));
  }

 private:
  std::string ValueFormatOption() const {
    if (options_.contains("format") && options_.contains("value.format"))
      throw InvalidOption("cannot set both \"format\" and \"value.format\"");
    return upserts_ || options_.contains("value.format") ? "value.format" : "format";
  }

  void CheckOptionNames(std::vector<std::string>& notices) const {
    std::vector<std::string> known(std::begin(kSharedKafkaOptions), std::end(kSharedKafkaOptions));
    if (!upserts_)
      known.insert(known.end(), std::begin(kAppendingKafkaOptions),
                   std::end(kAppendingKafkaOptions));
    for (const char* option : kIdleKafkaOptions) {
      known.emplace_back(option);
      if (options_.contains(option)) notices.push_back(OnlyTunesFlink(option));
    }
    Options own = options_;
    std::erase_if(own, [&](const auto& option) {
      const std::string& name = option.first;
      return name.starts_with(kKafkaPropertyPrefix) || name.starts_with(value_.prefix()) ||
             (key_ && name.starts_with(key_->prefix()));
    });
    RefuseUnknownOptions(own, known);
    if (!table_.partitioned_by.empty())
      notices.emplace_back("PARTITIONED BY has no effect on a topic");
  }

  SqlError Invalid(std::string_view problem) const {
    return {SqlState::kInvalidTableDefinition,
            fmt::format("table \"{}\" {}", table_.name, problem)};
  }

  void CheckPrimaryKey() const {
    const bool has_key = !table_.primary_key.empty();
    if (upserts_ && !has_key)
      throw Invalid("needs a primary key, as its connector is upsert-kafka");
    if (upserts_ && value_.carries_changes())
      throw Invalid("cannot have both connector upsert-kafka and a format that carries changes");
    if (key_ && key_->carries_changes())
      throw Invalid("cannot have a key format that carries changes");
    if (has_key && !upserts_ && !value_.carries_changes()) {
      throw Invalid(fmt::format("cannot have a primary key with format {}, which only appends",
                                value_.name()))
          .WithHint("Use connector upsert-kafka, or format debezium-json.");
    }
  }

  void CheckMetadata() const {
    for (const ColumnDefinition& column : table_.columns) {
      if (!column.included || column.hidden) continue;
      if (column.included->part == MessagePart::kChangeSource && value_.name() != "debezium-json")
        throw Invalid(fmt::format("needs format debezium-json for the metadata of column \"{}\"",
                                  column.name));
      if (CanHoldMetadata(column.type, *column.included)) continue;
      throw SqlError(SqlState::kDatatypeMismatch,
                     fmt::format("column \"{}\" of type {} cannot hold its metadata", column.name,
                                 TypeName(column.type)));
    }
  }

  void ReadKeyFields() {
    if (upserts_) {
      for (const uint32_t column : table_.primary_key)
        key_names_.push_back(table_.columns[column].name);
    } else if (key_) {
      key_names_ = absl::StrSplit(RequiredOption(options_, kKeyFields), ';', absl::SkipEmpty());
      if (key_names_.empty()) throw InvalidOptionValue(kKeyFields, options_.at(kKeyFields));
    } else if (options_.contains(kKeyFields)) {
      throw InvalidOption(fmt::format("option \"{}\" needs \"{}\"", kKeyFields, kKeyFormat));
    }
    mapping_.key_prefix = TextOption(options_, kKeyFieldsPrefix).value_or("");
    mapping_.value_omits_key =
        ChoiceOption<bool>(options_, kValueFields, {{"all", false}, {"except_key", true}})
            .value_or(false);
    mapping_.fills_one_partition =
        ChoiceOption<bool>(options_, kPartitioner,
                           {{"default", false}, {"round-robin", false}, {"fixed", true}})
            .value_or(false);
    if (!mapping_.key_prefix.empty() && !mapping_.value_omits_key) {
      throw InvalidOption(
          fmt::format("option \"{}\" needs '{}' = 'EXCEPT_KEY'", kKeyFieldsPrefix, kValueFields));
    }
    for (const std::string& name : key_names_) {
      const auto column = std::ranges::find(table_.columns, name, &ColumnDefinition::name);
      if (column == table_.columns.end() || !IsPhysicalColumn(*column))
        throw Invalid(fmt::format("has no physical column \"{}\" for its key", name));
      if (std::ranges::count(key_names_, name) > 1)
        throw Invalid(fmt::format("has column \"{}\" twice in its key", name));
      if (!name.starts_with(mapping_.key_prefix))
        throw Invalid(fmt::format("has key column \"{}\", which lacks the prefix \"{}\"", name,
                                  mapping_.key_prefix));
    }
  }

  static uint32_t PlaceIn(const Relation& relation, const std::string& name) {
    const auto column = std::ranges::find(relation.columns, name, &ColumnDefinition::name);
    return static_cast<uint32_t>(column - relation.columns.begin());
  }

  void DefineFormats(Relation& relation) const {
    RecordMapping mapping = mapping_;
    mapping.time_zone = table_.time_zone;
    std::vector<MessageField> key_fields;
    for (const std::string& name : key_names_) {
      mapping.key_columns.push_back(PlaceIn(relation, name));
      const ColumnDefinition& column = relation.columns[mapping.key_columns.back()];
      key_fields.push_back({name.substr(mapping.key_prefix.size()), column.type, column.not_null});
    }
    std::vector<MessageField> value_fields;
    for (const ColumnDefinition& column : relation.columns) {
      const bool is_omitted =
          mapping.value_omits_key && std::ranges::count(key_names_, column.name) > 0;
      if (IsPhysicalColumn(column) && !is_omitted)
        value_fields.push_back({column.name, column.type, column.not_null});
    }
    value_.DefineValue(value_fields, relation);
    if (key_) key_->DefineKey(key_fields, relation);
    if (upserts_) relation.feed.format = MessageFormat::kUpsert;
    StoreRecordMapping(mapping, relation);
  }

  const FlinkTable& table_;
  const Options& options_;
  bool upserts_;
  TableFormat value_;
  std::optional<TableFormat> key_;
  Options properties_;
  std::vector<std::string> key_names_;
  RecordMapping mapping_;  // But for its columns, whose numbers differ between a source and a sink.
};

class KafkaTableConnector final : public TableConnector {
 public:
  explicit KafkaTableConnector(bool upserts) : upserts_(upserts) {}

  Inclusion Metadata(const std::string& key) const override {
    const auto* found = std::ranges::find(kKafkaMetadata, key, &MetadataKey::key);
    if (found != std::end(kKafkaMetadata)) return {found->part, std::string(found->member)};
    std::string keys;
    for (const MetadataKey& known : kKafkaMetadata)
      keys += fmt::format("{}{}", keys.empty() ? "" : ", ", known.key);
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("metadata \"{}\" is not supported", key))
        .WithHint(fmt::format("The keys are {}.", keys));
  }

  // Flink refuses bad options only when the table is used, since LIKE or a hint may yet mend them.
  // A property is refused at once: it may be a misspelt secret, which must not be stored.
  void Check(const FlinkTable& table, std::vector<std::string>& notices) const override {
    std::vector<std::string> given_below;
    ClientOptionsOf(table.options, given_below);
    try {
      const KafkaTable checked(table, upserts_, notices);
    } catch (const SqlError& error) {
      if (error.state() == SqlState::kFeatureNotSupported) throw;
      notices.push_back("the table cannot be used as it is: " + error.message());
    }
  }

  void DefineSource(const FlinkTable& table, Relation& source) const override {
    std::vector<std::string> given_before;
    KafkaTable(table, upserts_, given_before).DefineSource(source);
  }

  void DefineSink(const FlinkTable& table, Relation& sink) const override {
    std::vector<std::string> given_before;
    KafkaTable(table, upserts_, given_before).DefineSink(sink);
  }

 private:
  bool upserts_;
};

}  // namespace

const TableConnector& KafkaTables() {
  static const KafkaTableConnector connector(/*upserts=*/false);
  return connector;
}

const TableConnector& UpsertKafkaTables() {
  static const KafkaTableConnector connector(/*upserts=*/true);
  return connector;
}

}  // namespace freshet
