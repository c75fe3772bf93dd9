#include "server/messages/ksql_formats.h"

#include <fmt/core.h>

#include "server/messages/ksql_subject.h"
#include "sql/types/nested.h"
#include "sql/types/sql_error.h"
#include "wire/ksql/schema_types.h"

namespace freshet {
namespace {

template <typename Test>
bool HasMapWhere(Type type, Test test) {
  if (!IsNested(type.id)) return false;
  if (type.id == TypeId::kMap && test(MapKeyType(type).id)) return true;
  for (size_t i = 0; i < PartTypeCount(type); ++i) {
    if (HasMapWhere(PartType(type, i), test)) return true;
  }
  return false;
}

bool IsProtobufEncoding(TopicEncoding encoding) {
  return encoding == TopicEncoding::kProtobuf || encoding == TopicEncoding::kProtobufBare;
}

// What the format holds, if not that type.
std::string_view LimitAgainst(Type type, TopicEncoding encoding) {
  const TypeId id = type.id;
  if (encoding == TopicEncoding::kKafka) {
    const bool fits = id == TypeId::kInt32 || id == TypeId::kInt64 || id == TypeId::kFloat64 ||
                      id == TypeId::kText || id == TypeId::kBytea;
    return fits ? "" : "It holds an INT, a BIGINT, a DOUBLE, a STRING or BYTES.";
  }
  if (encoding == TopicEncoding::kDelimited)
    return IsNested(id) ? "It holds no array, map or struct." : "";
  const bool has_other_keys = HasMapWhere(type, [](TypeId key) { return key != TypeId::kText; });
  return has_other_keys && !IsProtobufEncoding(encoding) ? "Its maps have STRING keys." : "";
}

}  // namespace

bool UsesRegistry(TopicEncoding encoding) {
  return encoding == TopicEncoding::kAvro || encoding == TopicEncoding::kProtobuf ||
         encoding == TopicEncoding::kJsonSchema;
}

bool CanWrap(TopicEncoding encoding) {
  return encoding == TopicEncoding::kJson || encoding == TopicEncoding::kProtobufBare ||
         UsesRegistry(encoding);
}

bool CanUnwrap(TopicEncoding encoding) {
  return encoding != TopicEncoding::kNone && !IsProtobufEncoding(encoding);
}

void CheckTopicFormat(const KsqlDefinition& definition, RecordPart part) {
  const KsqlPayload payload(definition, part);
  const TopicEncoding encoding = payload.format.encoding;
  const auto refusal = [&](std::string_view what) {
    return SqlError(
        SqlState::kInvalidTableDefinition,
        fmt::format("{} format {} cannot hold {}", part == RecordPart::kKey ? "key" : "value",
                    TopicEncodingName(encoding), what));
  };
  for (const MessageField& field : payload.fields) {
    if (part == RecordPart::kKey && HasMapWhere(field.type, [](TypeId /*key*/) { return true; })) {
      throw SqlError(SqlState::kInvalidTableDefinition,
                     fmt::format("key column \"{}\" cannot contain a map", field.name))
          .WithDetail("Producers write equal maps as different bytes.");
    }
    const std::string_view limit = encoding == TopicEncoding::kNone
                                       ? "It is for a key without columns."
                                       : LimitAgainst(field.type, encoding);
    if (!limit.empty())
      throw refusal(fmt::format("column \"{}\"", field.name)).WithDetail(std::string(limit));
  }
  if (encoding == TopicEncoding::kKafka && payload.fields.size() > 1)
    throw refusal("more than one column").WithHint("Use a format such as JSON.");
  const bool has_schema = UsesRegistry(encoding) || IsProtobufEncoding(encoding);
  if (has_schema && !payload.fields.empty() && !payload.format.schema_id) payload.OwnSchema();
}

std::vector<KsqlColumn> InferTopicColumns(const KsqlTopic& topic, RecordPart part,
                                          const std::string& registry_url,
                                          const CancelToken& cancel) {
  const bool is_key = part == RecordPart::kKey;
  const TopicFormat& format = is_key ? topic.key : topic.value;
  if (!UsesRegistry(format.encoding)) return {};
  const std::optional<RegisteredSchema> schema =
      KsqlSubject(topic, part, registry_url, cancel).Find();
  if (!schema) return {};
  const Type type = InferKsqlType(*schema, format.schema_name, format.schema_id.has_value());
  const auto role = is_key ? KsqlColumn::Role::kKey : KsqlColumn::Role::kValue;
  if (CanUnwrap(format.encoding) && (is_key || !format.is_wrapped))
    return {{is_key ? "ROWKEY" : "ROWVAL", type, role}};
  if (type.id != TypeId::kRecord) {
    throw SqlError(
        SqlState::kInvalidTableDefinition,
        fmt::format("cannot infer columns: the values of topic \"{}\" are not records", topic.name))
        .WithHint("Set WRAP_SINGLE_VALUE=false.");
  }
  std::vector<KsqlColumn> columns;
  columns.reserve(RecordFields(type).size());
  for (const RecordField& field : RecordFields(type))
    columns.push_back({field.name, field.type, role});
  return columns;
}

}  // namespace freshet
