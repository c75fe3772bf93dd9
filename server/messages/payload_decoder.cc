#include "server/messages/payload_decoder.h"

#include <utility>

#include "wire/formats/csv_record.h"

namespace freshet {
namespace {

AvroOptions AvroOptionsOf(const EncodingOptions& options, const SchemaLookup& lookup) {
  if (options.is_registered)
    return {.schema = options.declared, .lookup = lookup, .unit = options.timestamp_unit};
  return {.schema = RegisteredSchema{.text = options.schema.value()},
          .unit = options.timestamp_unit};
}

}  // namespace

PayloadDecoder::PayloadDecoder(std::span<const MessageField> fields,
                               std::span<const uint32_t> wanted, const EncodingOptions& options,
                               const SchemaLookup& lookup)
    : decoder_(Choose(fields, wanted, options, lookup)),
      skips_frame_(options.encoding == MessageEncoding::kJson && options.is_registered) {}

PayloadDecoder::AnyDecoder PayloadDecoder::Choose(std::span<const MessageField> fields,
                                                  std::span<const uint32_t> wanted,
                                                  const EncodingOptions& options,
                                                  const SchemaLookup& lookup) {
  using std::in_place_type;
  const std::optional<TimestampUnit> unit = options.timestamp_unit;
  switch (options.encoding) {
    case MessageEncoding::kJson:
      break;
    case MessageEncoding::kCsv:
      if (options.java)
        return AnyDecoder(in_place_type<JavaCsvDecoder>, fields, wanted, JavaCsvOptionsOf(options));
      return AnyDecoder(in_place_type<CsvDecoder>, fields, wanted, CsvOptionsOf(options));
    case MessageEncoding::kText:
      return AnyDecoder(in_place_type<TextDecoder>, fields, wanted, unit);
    case MessageEncoding::kBytes:
      if (options.java)
        return AnyDecoder(in_place_type<RawDecoder>, fields, wanted, options.byte_order);
      return AnyDecoder(in_place_type<BytesDecoder>, fields, wanted);
    case MessageEncoding::kAvro:
      return AnyDecoder(in_place_type<AvroDecoder>, fields, wanted, AvroOptionsOf(options, lookup));
    case MessageEncoding::kProtobuf:
      if (options.is_registered)
        return AnyDecoder(in_place_type<ProtobufDecoder>, fields, wanted, lookup, unit);
      return AnyDecoder(in_place_type<ProtobufDecoder>, fields, wanted,
                        ProtobufSchema(options.schema.value()), options.message, unit);
  }
  return AnyDecoder(in_place_type<JsonDecoder>, fields, wanted, unit, options.java);
}

CsvOptions CsvOptionsOf(const EncodingOptions& options) {
  return {.delimiter = options.delimiter,
          .quote = options.quote,
          .null = options.null_text,
          .header = options.header,
          .unit = options.timestamp_unit};
}

JavaCsvOptions JavaCsvOptionsOf(const EncodingOptions& options) {
  JavaCsvOptions csv = options.java_csv;
  csv.style = options.java.value();
  return csv;
}

std::vector<std::string> SplitCsvHeader(std::string_view record, const EncodingOptions& options) {
  CsvSplitter splitter(CsvOptionsOf(options));
  const std::span<const RecordValue> values = splitter.Split(record);
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const RecordValue& value : values) names.emplace_back(value.text);
  return names;
}

}  // namespace freshet
