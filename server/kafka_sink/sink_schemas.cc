#include "server/kafka_sink/sink_schemas.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "server/connectors/options.h"
#include "server/kafka_sink/payload_encoder.h"

namespace freshet {
namespace {

RegisteredSchema SchemaOfColumns(std::span<const MessageField> fields, const EncodingOptions& part,
                                 const JsonStyle& style, std::string_view default_name) {
  if (part.schema) return {.kind = SchemaKind::kAvro, .text = *part.schema};
  const std::string_view name = part.message.empty() ? default_name : part.message;
  if (part.encoding == MessageEncoding::kAvro)
    return {.kind = SchemaKind::kAvro, .text = AvroSchemaOf(fields, name)};
  if (part.encoding == MessageEncoding::kProtobuf)
    return {.kind = SchemaKind::kProtobuf, .text = ProtobufSchemaText(fields, name)};
  return {.kind = SchemaKind::kJson, .text = JsonSchemaOf(fields, name, style)};
}

// Nothing here can check a row against a JSON Schema, so none is taken on trust.
bool HoldsColumns(const RegisteredSchema& schema, std::span<const MessageField> fields,
                  EncodingOptions part) {
  const bool is_of_kind =
      (schema.kind == SchemaKind::kAvro && part.encoding == MessageEncoding::kAvro) ||
      (schema.kind == SchemaKind::kProtobuf && part.encoding == MessageEncoding::kProtobuf);
  if (!is_of_kind) return false;
  part.declared = schema;
  try {
    const PayloadEncoder trial(fields, part, {});
    return true;
  } catch (const SqlError&) {
    return false;
  }
}

}  // namespace

void SettleSchemas(const RecordShape& shape, const KafkaSinkOptions& options, Feed& feed,
                   const CancelToken& cancel) {
  const MessageOptions& messages = options.messages;
  if (!messages.registry) return;
  SchemaRegistry registry(*messages.registry);
  const auto settle = [&](std::span<const MessageField> fields, const EncodingOptions& part,
                          const std::string& subject, std::string_view default_name) {
    std::optional<RegisteredSchema> latest;
    if (!part.schema) latest = registry.Latest(subject, cancel);
    if (latest && HoldsColumns(*latest, fields, part)) return *std::move(latest);
    RegisteredSchema own = SchemaOfColumns(fields, part, options.json, default_name);
    own.id = registry.Register(subject, own.kind, own.text, {}, cancel);
    return own;
  };

  const std::string& topic = options.client.topic;
  if (!shape.key_fields.empty() && messages.key.is_registered) {
    const std::string subject = SubjectOf(messages, messages.key, topic, "key");
    if (subject.empty()) {
      throw InvalidOption("option \"key.message\" is required")
          .WithDetail("The keys' subject is named after it.");
    }
    DeclareKeySchema(settle(shape.key_fields, messages.key, subject, "Key"), feed);
  }
  if (!messages.value.is_registered) return;
  const std::string_view name = shape.format == MessageFormat::kDebezium ? "Envelope" : "Row";
  const std::string subject = SubjectOf(messages, messages.value, topic, "value");
  DeclareSchema(settle(shape.value_fields, messages.value, subject, name), feed);
}

}  // namespace freshet
