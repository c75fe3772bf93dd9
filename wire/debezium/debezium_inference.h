// Finds a table's columns and key in the schemas of Debezium's change events.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wire/formats/decoding.h"
#include "wire/formats/registered_schema.h"

namespace freshet {

struct DebeziumShape {
  std::vector<MessageField> fields;
  std::vector<std::string> key;  // Empty if the upstream table has none.
};

// From one message in JSON; a key or value that is null is given as no bytes. Nothing if it is not
// a change to a row, as a tombstone, a truncation or a broken message is not. Throws SqlError if it
// is one without a schema.
std::optional<DebeziumShape> InferDebeziumJson(std::string_view key, std::string_view value);

// From the schemas of the subjects TOPIC-key, if there is one, and TOPIC-value. Throws SqlError if
// they are not Debezium's.
DebeziumShape InferDebeziumAvro(const std::optional<RegisteredSchema>& key,
                                const RegisteredSchema& value);

}  // namespace freshet
