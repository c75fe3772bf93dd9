// Turns Protobuf messages into the rows of a batch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "sql/types/batch.h"
#include "wire/formats/decoding.h"
#include "wire/formats/registered_schema.h"
#include "wire/formats/timestamp_unit.h"
#include "wire/protobuf/protobuf_schema.h"

namespace freshet {

// Its members are as decoding.h describes them. A bare message of no bytes is a row of defaults.
class ProtobufDecoder {
 public:
  // For bare messages of one type. Throws SqlError as ProtobufSchema::Message does.
  ProtobufDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
                  const ProtobufSchema& schema, std::string_view message_name,
                  std::optional<TimestampUnit> unit);

  // For messages whose frame names a registered schema, and a message type in it.
  ProtobufDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
                  SchemaLookup lookup, std::optional<TimestampUnit> unit);

  ~ProtobufDecoder();

  const DecodeFault* Add(std::string_view message);
  size_t bytes() const;
  Batch Finish();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
