// Turns messages that each hold one Avro value into the rows of a batch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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

  // For an envelope. Either empty, or for each field the name of the record within the message that
  // holds it, such as "after", or "" for the message itself. Names may then repeat among records.
  // The fields of a record that is null or missing are NULL.
  std::vector<std::string> within;

  // If not empty, what the writer sends for a value that it left out: as a string or bytes, as the
  // only item of an array or key of a map, or as an array of its bytes.
  std::string placeholder;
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

  // The columns in which the row that was just added had the placeholder. They are NULL.
  std::span<const uint32_t> placeholder_columns() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
