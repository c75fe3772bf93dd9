// Writes the keys or the values of a sink, in any encoding.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <variant>

#include "server/messages/encoding_options.h"
#include "wire/avro/avro_encoder.h"
#include "wire/formats/csv_encoder.h"
#include "wire/formats/java_csv.h"
#include "wire/formats/json_encoder.h"
#include "wire/formats/raw_value.h"
#include "wire/formats/single_value.h"
#include "wire/protobuf/protobuf_encoder.h"

namespace freshet {

class PayloadEncoder {
 public:
  // With a registry, it writes under the `declared` schema. Throws SqlError if the fields do not
  // suit the encoding or the schema.
  PayloadEncoder(std::span<const MessageField> fields, const EncodingOptions& options,
                 const JsonStyle& style);

  // If so, the row has no payload.
  bool IsNull(const Batch& rows, size_t row) const {
    return std::holds_alternative<RawEncoder>(encoder_) && rows.columns.front().IsNull(row);
  }

  // Appends a payload. Throws SqlError for a row that it cannot write.
  void Encode(const Batch& rows, size_t row, std::string& out) {
    if (!json_frame_.empty()) out += json_frame_;
    std::visit([&](auto& encoder) { encoder.Encode(rows, row, out); }, encoder_);
  }

 private:
  using AnyEncoder = std::variant<JsonEncoder, CsvEncoder, TextEncoder, BytesEncoder, AvroEncoder,
                                  ProtobufEncoder, JavaCsvEncoder, RawEncoder>;
  static AnyEncoder Choose(std::span<const MessageField> fields, const EncodingOptions& options,
                           const JsonStyle& style);

  AnyEncoder encoder_;
  std::string json_frame_;  // The other encoders write their own.
};

}  // namespace freshet
