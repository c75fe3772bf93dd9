// Turns messages that each hold one Avro value into the rows of a batch.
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

namespace freshet {

// At least one of `schema` and `lookup` is set.
struct AvroOptions {
  // Without `lookup`, messages are bare and this wrote them all. With it, this is the schema that
  // the columns were made from, and only gives defaults and aliases. Its id is not used.
  std::optional<RegisteredSchema> schema;

  // If set, each message starts with a frame that names its writer's schema.
  SchemaLookup lookup;

  std::optional<TimestampUnit> unit;
};

// Its members are as decoding.h describes them. A schema whose top is not a record, or a union of
// records, feeds a single field.
class AvroDecoder {
 public:
  // Throws SqlError if `options.schema` is not valid, or cannot feed the fields.
  AvroDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
              AvroOptions options);
  ~AvroDecoder();

  const DecodeFault* Add(std::string_view message);
  size_t bytes() const;
  Batch Finish();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
