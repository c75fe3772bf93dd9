// Turns Debezium's change events into upserts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "sql/types/upserts.h"
#include "wire/formats/decoding.h"
#include "wire/formats/registered_schema.h"
#include "wire/formats/timestamp_unit.h"

namespace freshet {

// What a message did.
struct DebeziumOutcome {
  // How many were added: none for a tombstone, a heartbeat or a broken message, and two for an
  // update without a message key that changes the row's key.
  uint32_t rows = 0;

  // The table is emptied, after the rows that the decoder holds and before any more.
  bool truncates = false;

  // As in decoding.h. Misfits are in the last row.
  const DecodeFault* fault = nullptr;

  // Of rows that may be halves of a change of key which leaves values out, if the event has one.
  std::optional<int64_t> lsn;
};

// Reads one partition's consecutive messages. A batch has a column for each of `fields`, and `key`
// lists those of them that make the primary key.
class DebeziumDecoder {
 public:
  // For JSON. `unit` is that of timestamps in messages without a schema, where the column's
  // precision would otherwise tell.
  DebeziumDecoder(std::span<const MessageField> fields, std::span<const uint32_t> key,
                  std::optional<TimestampUnit> unit);

  // For Avro, framed as a registry's clients do it.
  DebeziumDecoder(std::span<const MessageField> fields, std::span<const uint32_t> key,
                  const SchemaLookup& lookup);
  ~DebeziumDecoder();

  // A key or value that is null is given as no bytes. Throws only what the lookup does, and then
  // has added nothing.
  DebeziumOutcome Add(std::string_view key, std::string_view value);

  // Whether the last row is a delete, and so perhaps half of a change of key. Without an LSN, the
  // other half can take unchanged values from the deleted row only if it is in the same batch.
  bool ends_with_delete() const;

  size_t bytes() const;
  Upserts Finish();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
