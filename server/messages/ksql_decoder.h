// Decodes the keys or the values of a ksqlDB topic, in any of its formats.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "server/messages/ksql_payload.h"
#include "wire/avro/avro_decoder.h"
#include "wire/formats/raw_value.h"
#include "wire/ksql/delimited.h"
#include "wire/ksql/json_records.h"
#include "wire/protobuf/protobuf_decoder.h"

namespace freshet {

// Every field is checked, wanted or not. A payload is read before it is known whether its record
// gives a row, so Keep says which do.
class KsqlDecoder {
 public:
  // `wanted` are columns of the relation, of which it takes its own. The payload has a field.
  KsqlDecoder(const KsqlPayload& payload, std::span<const uint32_t> wanted,
              const SchemaLookup& lookup);

  // Null when all is well. A fault lasts until the next call. Passes on what `lookup` throws.
  const DecodeFault* Read(std::string_view payload);
  void ReadNull() { place_ = kNoRow; }

  // Of what was read last.
  bool is_null() const { return place_ == kNoRow; }
  void Keep() { places_.push_back(place_); }

  size_t bytes() const;

  // Sets its wanted ones among the relation's `columns`. Leaves it empty.
  void Finish(std::vector<Column>& columns);

 private:
  static constexpr uint32_t kNoRow = UINT32_MAX;

  using AnyDecoder =
      std::variant<KsqlJsonDecoder, KsqlDelimitedDecoder, RawDecoder, AvroDecoder, ProtobufDecoder>;
  static AnyDecoder Choose(const KsqlPayload& payload, std::span<const uint32_t> decoded,
                           const SchemaLookup& lookup);

  KsqlPayload payload_;
  bool is_json_;
  std::vector<bool> is_wanted_;    // By field.
  std::vector<uint32_t> decoded_;  // The fields that the decoder gives.
  AnyDecoder decoder_;

  uint32_t decoded_rows_ = 0;
  uint32_t place_ = kNoRow;       // Among those.
  std::vector<uint32_t> places_;  // Likewise, for each row that is kept.
};

}  // namespace freshet
