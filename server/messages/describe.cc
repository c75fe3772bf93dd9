#include "server/messages/describe.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/messages/chunk_builder.h"
#include "server/messages/json_schema.h"
#include "server/messages/ksql_subject.h"
#include "server/messages/payload_decoder.h"
#include "wire/avro/avro_inference.h"
#include "wire/debezium/debezium_inference.h"
#include "wire/formats/inference.h"
#include "wire/protobuf/protobuf_inference.h"

namespace freshet {
namespace {

using Fields = std::vector<MessageField>;

// The subjects of one topic in a source's registry.
class Subjects {
 public:
  Subjects(const MessageOptions& options, const std::string& topic, const CancelToken& cancel)
      : options_(options), topic_(topic), cancel_(cancel) {
    if (options.registry) registry_.emplace(*options.registry);
  }

  std::string ValueSubject() const { return SubjectOf(options_, options_.value, topic_, "value"); }
  std::optional<RegisteredSchema> OfValue() { return Latest(options_.value, ValueSubject()); }
  std::optional<RegisteredSchema> OfKey() {
    return Latest(options_.key, SubjectOf(options_, options_.key, topic_, "key"));
  }

 private:
  std::optional<RegisteredSchema> Latest(const EncodingOptions& part, const std::string& subject) {
    if (!part.is_registered || subject.empty()) return std::nullopt;
    std::optional<RegisteredSchema> schema = registry_->Latest(subject, cancel_);
    if (!schema || EncodingOfKind(schema->kind) == part.encoding) return schema;
    throw SqlError(
        SqlState::kInvalidParameterValue,
        fmt::format("subject \"{}\" of the schema registry is for {}, not for {}", subject,
                    EncodeName(EncodingOfKind(schema->kind)), EncodeName(part.encoding)));
  }

  static MessageEncoding EncodingOfKind(SchemaKind kind) {
    if (kind == SchemaKind::kAvro) return MessageEncoding::kAvro;
    return kind == SchemaKind::kProtobuf ? MessageEncoding::kProtobuf : MessageEncoding::kJson;
  }

  const MessageOptions& options_;
  const std::string& topic_;
  const CancelToken& cancel_;
  std::optional<SchemaRegistry> registry_;
};

Fields FieldsOfSchema(const RegisteredSchema& schema, const EncodingOptions& options) {
  if (options.encoding == MessageEncoding::kJson) return InferJsonSchemaFields(schema.text);
  if (options.encoding == MessageEncoding::kAvro) return InferAvroFields(schema);
  return InferProtobufFields(
      ProtobufSchema(schema.text, schema.references).Message(options.message));
}

UpstreamShape ShapeOfFields(const Fields& fields, std::vector<std::string> key = {}) {
  UpstreamShape shape{.key = std::move(key)};
  shape.columns.reserve(fields.size());
  for (const MessageField& field : fields)
    shape.columns.push_back({.name = field.name, .type = field.type, .not_null = field.not_null});
  return shape;
}

class Describer {
 public:
  Describer(const Relation& source, const MessageOrigin& origin, const CancelToken& cancel)
      : options_(ParseMessageOptions(source)),
        origin_(origin),
        subjects_(options_, origin.topic, cancel) {}

  UpstreamShape OfPlain() { return ShapeOfFields(ValueFields()); }

  // A field of the key that the value lacks comes first.
  UpstreamShape OfUpserts() {
    const Fields of_value = ValueFields();
    Fields fields;
    std::vector<std::string> key;
    for (const MessageField& field : KeyFields()) {
      key.push_back(field.name);
      if (std::ranges::count(of_value, field.name, &MessageField::name) == 0)
        fields.push_back(field);
    }
    fields.insert(fields.end(), of_value.begin(), of_value.end());
    return ShapeOfFields(fields, std::move(key));
  }

  UpstreamShape OfDebezium() {
    if (options_.value.encoding == MessageEncoding::kAvro) {
      const DebeziumShape shape = InferDebeziumAvro(subjects_.OfKey(), RequiredValueSchema());
      return ShapeOfFields(shape.fields, shape.key);
    }
    // The newest, since the upstream table may have gained columns.
    const std::vector<SampledMessage>& sample = Sample();
    for (auto message = sample.rbegin(); message != sample.rend(); ++message) {
      if (const auto shape = InferDebeziumJson(message->key.value_or(""), message->value))
        return ShapeOfFields(shape->fields, shape->key);
    }
    throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                   "cannot infer columns: no sampled message is one of Debezium's change events")
        .WithHint("List the columns.");
  }

 private:
  Fields ValueFields() {
    const EncodingOptions& value = options_.value;
    switch (value.encoding) {
      case MessageEncoding::kText:
        return {{"value", TypeId::kText}};
      case MessageEncoding::kBytes:
        return {{"value", TypeId::kBytea}};
      case MessageEncoding::kCsv:
        return CsvFields();
      case MessageEncoding::kAvro:
      case MessageEncoding::kProtobuf:
        if (value.schema) return FieldsOfSchema({.text = *value.schema}, value);
        return FieldsOfSchema(RequiredValueSchema(), value);
      case MessageEncoding::kJson:
        break;
    }
    const std::optional<RegisteredSchema> schema = subjects_.OfValue();
    const Fields fields = schema ? FieldsOfSchema(*schema, value) : Fields();
    return fields.empty() ? InferJsonFields(SampledValues()) : fields;
  }

  Fields CsvFields() {
    CsvOptions csv = CsvOptionsOf(options_.value);
    if (options_.value.without_header.value_or(false)) return InferCsvFields({}, csv);
    const std::vector<std::string> records = SampledValues();
    csv.header = SplitCsvHeader(records.at(0), options_.value);
    return InferCsvFields(std::span(records).subspan(1), csv);
  }

  // None if keys are bare values, which have no names.
  Fields KeyFields() {
    const EncodingOptions& key = options_.key;
    const std::optional<RegisteredSchema> schema =
        key.schema ? RegisteredSchema{.text = *key.schema} : subjects_.OfKey();
    if (schema) {
      const Fields fields = FieldsOfSchema(*schema, key);
      const bool is_bare =
          fields.size() == 1 && fields[0].name == "value" && key.encoding == MessageEncoding::kAvro;
      return is_bare ? Fields() : fields;
    }
    // Only JSON values have been sampled, so that a topic with a schema may be empty.
    if (key.encoding != MessageEncoding::kJson || !sample_) return {};
    std::vector<std::string> objects;
    for (const SampledMessage& message : *sample_) {
      if (message.key && message.key->starts_with('{')) objects.push_back(*message.key);
    }
    return objects.empty() ? Fields() : InferJsonFields(objects);
  }

  RegisteredSchema RequiredValueSchema() {
    if (std::optional<RegisteredSchema> schema = subjects_.OfValue()) return std::move(*schema);
    throw SqlError(SqlState::kUndefinedObject,
                   fmt::format("cannot infer columns: the schema registry has no subject \"{}\"",
                               subjects_.ValueSubject()))
        .WithHint(
            "Register the schema, set \"schema.registry.name.strategy\", or list the columns.");
  }

  std::vector<std::string> SampledValues() {
    std::vector<std::string> values;
    values.reserve(Sample().size());
    for (const SampledMessage& message : Sample()) values.push_back(message.value);
    return values;
  }

  const std::vector<SampledMessage>& Sample() {
    if (sample_) return *sample_;
    sample_ = origin_.sample();
    if (!options_.registry) return *sample_;
    for (SampledMessage& message : *sample_) {
      DropFrame(message.value);
      if (message.key) DropFrame(*message.key);
    }
    return *sample_;
  }

  static void DropFrame(std::string& payload) {
    if (std::string_view rest = payload; TakeSchemaId(rest)) payload.erase(0, kSchemaFrameBytes);
  }

  MessageOptions options_;
  const MessageOrigin& origin_;
  Subjects subjects_;
  std::optional<std::vector<SampledMessage>> sample_;
};

}  // namespace

UpstreamShape DescribeMessages(const Relation& source, const MessageOrigin& origin,
                               const CancelToken& cancel) {
  Describer describer(source, origin, cancel);
  switch (source.feed.format) {
    case MessageFormat::kPlain:
      break;
    case MessageFormat::kUpsert:
      return describer.OfUpserts();
    case MessageFormat::kDebezium:
      return describer.OfDebezium();
  }
  return describer.OfPlain();
}

void CheckMessageColumns(const Relation& source) {
  std::vector<uint32_t> visible;
  for (uint32_t column = 0; column < source.columns.size(); ++column) {
    if (!source.columns[column].hidden) visible.push_back(column);
  }
  const CancelToken never;
  const ChunkBuilder trial(source, visible, RegistryLookup(ParseMessageOptions(source), never));
}

void ConsultRegistry(Relation& source, const std::string& topic, const CancelToken& cancel) {
  if (source.dialect == SqlDialect::kKsql) return RegisterMissingSchemas(source, cancel);
  const MessageOptions options = ParseMessageOptions(source);
  const std::optional<RegisteredSchema> schema = Subjects(options, topic, cancel).OfValue();
  if (!schema) return;
  if (schema->kind == SchemaKind::kAvro && source.feed.format != MessageFormat::kDebezium)
    DeclareSchema(*schema, source.feed);

  // Each frame names its own type, so nothing else would notice a name that is misspelt.
  if (schema->kind == SchemaKind::kProtobuf)
    ProtobufSchema(schema->text, schema->references).Message(options.value.message);
}

}  // namespace freshet
