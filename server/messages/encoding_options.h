// The options of ENCODE (...) and KEY ENCODE (...), checked and typed.
#pragma once

#include <optional>
#include <string>

#include "sql/catalog/relation.h"
#include "wire/formats/timestamp_unit.h"

namespace freshet {

struct EncodingOptions {
  MessageEncoding encoding = MessageEncoding::kJson;
  std::optional<TimestampUnit> timestamp_unit;  // The WITH clause may give it too.

  // Of CSV.
  char delimiter = ',';
  char quote = '"';
  std::string null_text;
  std::optional<bool> without_header;

  // Of Avro and Protobuf.
  std::optional<std::string> schema;
  std::string message;  // Its full name. Empty if none is given.
};

struct MessageOptions {
  EncodingOptions value;
  EncodingOptions key;
};

// Throws SqlError, naming the option, for one that is unknown, missing or invalid.
MessageOptions ParseMessageOptions(const Relation& source);

}  // namespace freshet
