// The Avro schema that Flink derives from a table's columns, and that its readers expect.
#pragma once

#include <span>
#include <string>

#include "wire/formats/decoding.h"

namespace freshet {

// Of the rows, or of change events that hold them. Throws SqlError for a type that it cannot hold.
std::string TableAvroSchema(std::span<const MessageField> fields, bool of_changes);

}  // namespace freshet
