// Writes rows as Avro messages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sql/types/batch.h"
#include "wire/formats/decoding.h"
#include "wire/formats/registered_schema.h"

namespace freshet {

// The text of a record's schema that holds these fields. `name` may have a namespace. What Avro
// does not allow in a name becomes an underscore, and names that then collide throw SqlError.
std::string AvroSchemaOf(std::span<const MessageField> fields, std::string_view name = "Row");

struct AvroEncoderOptions {
  std::optional<RegisteredSchema> schema;  // Otherwise that of AvroSchemaOf. Its id is not used.
  std::optional<int32_t> schema_id;        // If set, each message starts with a frame.
};

class AvroEncoder {
 public:
  // Throws SqlError if the schema has no place for a field, or needs a value that none gives.
  explicit AvroEncoder(std::span<const MessageField> fields,
                       const AvroEncoderOptions& options = {});
  ~AvroEncoder();

  // Appends a message. Throws SqlError for a value that the schema cannot hold, and then has
  // appended nothing.
  void Encode(const Batch& rows, size_t row, std::string& out);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
