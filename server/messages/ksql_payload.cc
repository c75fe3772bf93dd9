#include "server/messages/ksql_payload.h"

#include <absl/strings/ascii.h>

#include "wire/avro/avro_schema_text.h"
#include "wire/ksql/schema_texts.h"
#include "wire/protobuf/field_matching.h"

namespace freshet {
namespace {

// PAGE_VIEWS gives PageViewsKey.
std::string DefaultKeyRecordName(std::string_view object_name) {
  std::string name;
  bool starts_word = true;
  for (const char character : object_name) {
    if (character != '_')
      name += starts_word ? absl::ascii_toupper(character) : absl::ascii_tolower(character);
    starts_word = character == '_';
  }
  return ValidAvroName(name + "Key");
}

}  // namespace

KsqlPayload::KsqlPayload(const KsqlDefinition& definition, RecordPart which,
                         uint32_t hidden_columns)
    : part(which),
      format(which == RecordPart::kKey ? definition.topic.key : definition.topic.value),
      object_name(definition.name) {
  const auto role = part == RecordPart::kKey ? KsqlColumn::Role::kKey : KsqlColumn::Role::kValue;
  const KsqlPlaces places = PlacesOf(definition, hidden_columns);
  for (size_t index = 0; index < definition.columns.size(); ++index) {
    const KsqlColumn& column = definition.columns[index];
    if (column.role != role) continue;
    fields.push_back({column.name, column.type});
    columns.push_back(places.columns[index]);
  }
  is_wrapped = fields.size() != 1 || !CanUnwrap(format.encoding) ||
               (part == RecordPart::kValue && format.is_wrapped && CanWrap(format.encoding));
}

Type KsqlPayload::type() const {
  if (!is_wrapped) return fields.front().type;
  std::vector<RecordField> members;
  members.reserve(fields.size());
  for (const MessageField& field : fields) members.push_back({field.name, field.type});
  return RecordType(std::move(members));
}

bool KsqlPayload::is_spread() const {
  return format.encoding == TopicEncoding::kAvro && !is_wrapped && type().id == TypeId::kRecord;
}

std::vector<MessageField> KsqlPayload::SpreadFields() const {
  return is_spread() ? RecordColumns(type()) : fields;
}

RegisteredSchema KsqlPayload::OwnSchema() const {
  std::string name = format.schema_name;
  if (format.encoding == TopicEncoding::kJsonSchema)
    return {.kind = SchemaKind::kJson, .text = KsqlJsonSchema(type(), name)};
  if (format.encoding != TopicEncoding::kAvro)
    return {.kind = SchemaKind::kProtobuf, .text = KsqlProtobufSchema(type(), name)};
  if (name.empty()) {
    name = "io.confluent.ksql.avro_schemas.";
    name += part == RecordPart::kKey ? DefaultKeyRecordName(object_name) : "KsqlDataSourceSchema";
  }
  return {.kind = SchemaKind::kAvro, .text = KsqlAvroSchema(type(), name)};
}

size_t WindowBytes(KeyWindow window) {
  if (window == KeyWindow::kNone) return 0;
  return (window == KeyWindow::kSession ? 2 : 1) * sizeof(int64_t);
}

}  // namespace freshet
