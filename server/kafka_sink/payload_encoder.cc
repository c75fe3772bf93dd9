#include "server/kafka_sink/payload_encoder.h"

#include <optional>
#include <utility>

#include "server/messages/payload_decoder.h"

namespace freshet {
namespace {

std::optional<int32_t> FrameIdOf(const EncodingOptions& options) {
  return options.declared ? std::optional(options.declared->id) : std::nullopt;
}

std::optional<RegisteredSchema> WrittenSchema(const EncodingOptions& options) {
  return options.schema ? RegisteredSchema{.text = *options.schema} : options.declared;
}

ProtobufEncoding ProtobufEncodingOf(const EncodingOptions& options) {
  ProtobufEncoding encoding{.message_name = options.message,
                            .schema_id = FrameIdOf(options),
                            .unit = options.timestamp_unit};
  if (const std::optional<RegisteredSchema> schema = WrittenSchema(options))
    encoding.schema.emplace(schema->text, schema->references);
  return encoding;
}

}  // namespace

PayloadEncoder::PayloadEncoder(std::span<const MessageField> fields, const EncodingOptions& options,
                               const JsonStyle& style)
    : encoder_(Choose(fields, options, style)) {
  if (options.encoding == MessageEncoding::kJson && options.declared)
    AppendSchemaId(options.declared->id, json_frame_);
}

PayloadEncoder::AnyEncoder PayloadEncoder::Choose(std::span<const MessageField> fields,
                                                  const EncodingOptions& options,
                                                  const JsonStyle& style) {
  using std::in_place_type;
  switch (options.encoding) {
    case MessageEncoding::kJson:
      break;
    case MessageEncoding::kCsv:
      if (options.java)
        return AnyEncoder(in_place_type<JavaCsvEncoder>, fields, JavaCsvOptionsOf(options));
      return AnyEncoder(in_place_type<CsvEncoder>, fields, CsvOptionsOf(options));
    case MessageEncoding::kText:
      return AnyEncoder(in_place_type<TextEncoder>, fields);
    case MessageEncoding::kBytes:
      if (options.java) return AnyEncoder(in_place_type<RawEncoder>, fields, options.byte_order);
      return AnyEncoder(in_place_type<BytesEncoder>, fields);
    case MessageEncoding::kAvro:
      return AnyEncoder(in_place_type<AvroEncoder>, fields,
                        AvroEncoderOptions{WrittenSchema(options), FrameIdOf(options)});
    case MessageEncoding::kProtobuf:
      return AnyEncoder(in_place_type<ProtobufEncoder>, fields, ProtobufEncodingOf(options));
  }
  return AnyEncoder(in_place_type<JsonEncoder>, fields,
                    options.java ? JsonStyle{.java = options.java} : style);
}

}  // namespace freshet
