#include "server/messages/ksql_subject.h"

#include <fmt/core.h>

#include "server/connectors/options.h"

namespace freshet {
namespace {

RegistryOptions RegistryAt(const std::string& url, TopicEncoding encoding) {
  if (!url.empty()) return {.urls = url};
  throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                 fmt::format("format {} needs a schema registry", TopicEncodingName(encoding)))
      .WithHint("Start the server with --schema-registry URL.");
}

TopicEncoding EncodingOfSchema(SchemaKind kind) {
  if (kind == SchemaKind::kAvro) return TopicEncoding::kAvro;
  return kind == SchemaKind::kProtobuf ? TopicEncoding::kProtobuf : TopicEncoding::kJsonSchema;
}

}  // namespace

KsqlSubject::KsqlSubject(const KsqlTopic& topic, RecordPart part, const std::string& registry_url,
                         const CancelToken& cancel)
    : format_(part == RecordPart::kKey ? topic.key : topic.value),
      name_(topic.name + (part == RecordPart::kKey ? "-key" : "-value")),
      registry_(RegistryAt(registry_url, format_.encoding)),
      cancel_(cancel) {}

std::optional<RegisteredSchema> KsqlSubject::Find() {
  const std::optional<int32_t> id = format_.schema_id;
  std::optional<RegisteredSchema> schema =
      id ? registry_.ById(*id, cancel_) : registry_.Latest(name_, cancel_);
  if (id && !schema) {
    throw SqlError(SqlState::kUndefinedObject,
                   fmt::format("the schema registry has no schema {}", *id));
  }
  if (!schema || EncodingOfSchema(schema->kind) == format_.encoding) return schema;
  throw SqlError(
      SqlState::kInvalidParameterValue,
      fmt::format("{} of the schema registry is for {}, not for {}",
                  id ? fmt::format("schema {}", *id) : fmt::format("subject \"{}\"", name_),
                  TopicEncodingName(EncodingOfSchema(schema->kind)),
                  TopicEncodingName(format_.encoding)));
}

RegisteredSchema KsqlSubject::Register(RegisteredSchema schema) {
  schema.id = registry_.Register(name_, schema.kind, schema.text, {}, cancel_);
  return schema;
}

std::string KsqlRegistryUrlOf(const Relation& relation) {
  return TextOption(relation.options, kKsqlRegistryOption).value_or("");
}

void RegisterMissingSchemas(const Relation& source, const CancelToken& cancel) {
  const KsqlDefinition definition = DefinitionOf(source);
  for (const RecordPart part : {RecordPart::kKey, RecordPart::kValue}) {
    const KsqlPayload payload(definition, part);
    if (payload.fields.empty() || !UsesRegistry(payload.format.encoding)) continue;
    KsqlSubject subject(definition.topic, part, KsqlRegistryUrlOf(source), cancel);
    // A query's sink registers what it writes, and what is read-only leaves no trace.
    if (!subject.Find() && !definition.is_derived && !definition.is_read_only)
      subject.Register(payload.OwnSchema());
  }
}

}  // namespace freshet
