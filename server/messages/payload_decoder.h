// The decoder of whichever encoding a message's value or key has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

#include "server/messages/encoding_options.h"
#include "wire/avro/avro_decoder.h"
#include "wire/formats/csv_decoder.h"
#include "wire/formats/java_csv.h"
#include "wire/formats/json_decoder.h"
#include "wire/formats/raw_value.h"
#include "wire/formats/single_value.h"
#include "wire/protobuf/protobuf_decoder.h"

namespace freshet {

// Its members are as wire/formats/decoding.h describes them.
class PayloadDecoder {
 public:
  PayloadDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
                 const EncodingOptions& options, const SchemaLookup& lookup);

  const DecodeFault* Add(std::string_view payload) {
    // JSON can be read without its schema, and never starts as a frame does.
    if (skips_frame_) TakeSchemaId(payload);
    return std::visit([payload](auto& decoder) { return decoder.Add(payload); }, decoder_);
  }

  size_t bytes() const {
    return std::visit([](const auto& decoder) { return decoder.bytes(); }, decoder_);
  }

  Batch Finish() {
    return std::visit([](auto& decoder) { return decoder.Finish(); }, decoder_);
  }

 private:
  using AnyDecoder = std::variant<JsonDecoder, CsvDecoder, TextDecoder, BytesDecoder, AvroDecoder,
                                  ProtobufDecoder, JavaCsvDecoder, RawDecoder>;

  static AnyDecoder Choose(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
                           const EncodingOptions& options, const SchemaLookup& lookup);

  AnyDecoder decoder_;
  bool skips_frame_;
};

CsvOptions CsvOptionsOf(const EncodingOptions& options);
JavaCsvOptions JavaCsvOptionsOf(const EncodingOptions& options);

// Throws SqlError unless `record` is one.
std::vector<std::string> SplitCsvHeader(std::string_view record, const EncodingOptions& options);

// Whether the decoder that returned `fault` has added no row.
inline bool IsBroken(const DecodeFault* fault) {
  return fault != nullptr && fault->misfit_columns.empty() && !fault->is_forgiven;
}

}  // namespace freshet
