// Writes the keys or the values of a ksqlDB topic, in any of its formats.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <variant>

#include "server/messages/ksql_payload.h"
#include "wire/avro/avro_encoder.h"
#include "wire/formats/raw_value.h"
#include "wire/ksql/delimited.h"
#include "wire/ksql/json_records.h"
#include "wire/protobuf/protobuf_encoder.h"

namespace freshet {

class KsqlEncoder {
 public:
  // The payload has a field, and a schema if its format UsesRegistry. Throws SqlError if that
  // cannot hold the fields.
  KsqlEncoder(const KsqlPayload& payload, const std::optional<RegisteredSchema>& schema);

  // `rows` has all the relation's columns. The members below are of these rows.
  void Load(const Batch& rows);
  void Unload();

  bool is_single() const { return payload_.fields.size() == 1; }
  bool is_bare() const { return !payload_.is_wrapped; }
  bool AreAllNull(size_t row) const;

  // Appends a payload. A bare column is not NULL, but in DELIMITED. Throws SqlError for a row that
  // it cannot write.
  void Encode(size_t row, std::string& out) {
    out += json_frame_;
    std::visit([&](auto& encoder) { encoder.Encode(fields_, row, out); }, encoder_);
  }

 private:
  using AnyEncoder =
      std::variant<KsqlJsonEncoder, KsqlDelimitedEncoder, RawEncoder, AvroEncoder, ProtobufEncoder>;
  static AnyEncoder Choose(const KsqlPayload& payload,
                           const std::optional<RegisteredSchema>& schema);

  KsqlPayload payload_;
  AnyEncoder encoder_;
  std::string json_frame_;  // The other encoders write their own.
  Batch columns_;
  Batch fields_;  // The same, unless they are spread.
};

}  // namespace freshet
