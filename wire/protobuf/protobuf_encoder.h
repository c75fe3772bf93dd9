// Writes rows as Protobuf messages.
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
#include "wire/formats/timestamp_unit.h"
#include "wire/protobuf/protobuf_schema.h"

namespace freshet {

// A .proto file whose first message has a field for each of `fields`, numbered in order. Throws
// SqlError for a name or a type that Protobuf cannot have.
std::string ProtobufSchemaText(std::span<const MessageField> fields, std::string_view message_name);

struct ProtobufEncoding {
  std::optional<ProtobufSchema> schema;  // Without one, that of ProtobufSchemaText.
  std::string message_name;              // As ProtobufSchema::Message takes it.
  std::optional<int32_t> schema_id;      // With one, each message is framed.
  std::optional<TimestampUnit> unit;     // For a timestamp in an integer field.
  bool nulls_are_defaults = false;       // NULL is left out even where it then reads as zero.
};

class ProtobufEncoder {
 public:
  // Throws SqlError if a column has no field, or one that can hold none of its values.
  ProtobufEncoder(std::span<const MessageField> fields, const ProtobufEncoding& encoding);
  ~ProtobufEncoder();

  // Appends a message. Throws SqlError if a field cannot hold its value, and then has added
  // nothing.
  void Encode(const Batch& rows, size_t row, std::string& out);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
