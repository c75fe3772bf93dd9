// Reads the rows of Debezium's Avro events, for a Flink table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "server/messages/change_envelope.h"
#include "server/messages/column_roles.h"
#include "sql/types/batch.h"
#include "wire/debezium/avro_event.h"

namespace freshet {

class AvroChanges {
 public:
  // `key` lists the fields of the primary key.
  AvroChanges(const FieldChoice& choice, std::vector<uint32_t> key, const SchemaLookup& lookup);

  // Throws SqlError if the message is broken, and RegistryOutage if its schema cannot be had.
  ChangeSides Read(std::string_view message);

  // Of the last message. Otherwise these are as wire/formats/decoding.h describes them.
  const DecodeFault* Add(EventPart side);
  size_t bytes() const { return bytes_; }
  Batch Finish();

 private:
  FieldChoice choice_;
  std::vector<uint32_t> key_;
  AvroEvent event_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
  DecodeFault fault_;
};

}  // namespace freshet
