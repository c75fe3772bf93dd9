#include "server/kafka_sink/ksql_encoder.h"

#include <algorithm>
#include <utility>

#include "sql/types/record.h"

namespace freshet {

KsqlEncoder::KsqlEncoder(const KsqlPayload& payload, const std::optional<RegisteredSchema>& schema)
    : payload_(payload), encoder_(Choose(payload, schema)) {
  if (payload.format.encoding == TopicEncoding::kJsonSchema)
    AppendSchemaId(schema.value().id, json_frame_);
}

KsqlEncoder::AnyEncoder KsqlEncoder::Choose(const KsqlPayload& payload,
                                            const std::optional<RegisteredSchema>& schema) {
  using std::in_place_type;
  const TopicFormat& format = payload.format;
  const std::vector<MessageField> fields = payload.SpreadFields();
  switch (format.encoding) {
    case TopicEncoding::kJson:
    case TopicEncoding::kJsonSchema:
      return AnyEncoder(in_place_type<KsqlJsonEncoder>, fields, payload.is_wrapped);
    case TopicEncoding::kDelimited:
      return AnyEncoder(in_place_type<KsqlDelimitedEncoder>, format.delimiter);
    case TopicEncoding::kAvro:
      return AnyEncoder(in_place_type<AvroEncoder>, fields,
                        AvroEncoderOptions{schema, schema.value().id});
    case TopicEncoding::kProtobuf:
    case TopicEncoding::kProtobufBare: {
      const RegisteredSchema written = schema ? *schema : payload.OwnSchema();
      return AnyEncoder(
          in_place_type<ProtobufEncoder>, fields,
          ProtobufEncoding{.schema = ProtobufSchema(written.text, written.references),
                           .message_name = format.schema_name,
                           .schema_id = schema ? std::optional(schema->id) : std::nullopt,
                           .unit = TimestampUnit::kMillis,
                           .nulls_are_defaults = true});
    }
    default:
      return AnyEncoder(in_place_type<RawEncoder>, fields, std::endian::big);
  }
}

void KsqlEncoder::Load(const Batch& rows) {
  fields_ = columns_ = rows.Select(payload_.columns);
  if (!payload_.is_spread()) return;
  fields_.columns.clear();
  for (size_t field = 0; field < RecordFields(payload_.type()).size(); ++field)
    fields_.columns.push_back(FieldOf(columns_.columns.front(), field));
}

void KsqlEncoder::Unload() {
  columns_ = {};
  fields_ = {};
}

bool KsqlEncoder::AreAllNull(size_t row) const {
  return std::ranges::all_of(columns_.columns,
                             [row](const Column& column) { return column.IsNull(row); });
}

}  // namespace freshet
