// The options of ENCODE (...) and KEY ENCODE (...), checked and typed.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/catalog/relation.h"
#include "wire/formats/csv_options.h"
#include "wire/formats/timestamp_unit.h"
#include "wire/registry/schema_registry.h"

namespace freshet {

struct EncodingOptions {
  MessageEncoding encoding = MessageEncoding::kJson;
  std::optional<TimestampUnit> timestamp_unit;  // The WITH clause may give it too.

  // Of CSV.
  char delimiter = ',';
  char quote = '"';
  std::string null_text;
  std::optional<bool> without_header;
  std::vector<std::string> header;  // No option gives this, but a file may.

  // Of Avro and Protobuf.
  std::optional<std::string> schema;
  std::string message;  // Its full name. Empty if none is given.

  bool is_registered = false;  // Each payload starts with the id of its schema.

  // Of registered Avro: the subject's latest schema when the source was created. Of a sink with a
  // registry: the schema that it writes.
  std::optional<RegisteredSchema> declared;

  // Of Flink's formats (flink_formats.h).
  std::optional<JavaStyle> java;
  JavaCsvOptions java_csv;                    // But for its style.
  std::endian byte_order = std::endian::big;  // Of BYTES.
  std::string subject;                        // Empty for the usual one.
};

// Where the columns of a Flink table stand in a message. Those that neither are metadata nor
// computed are in the value, unless it omits the key's.
struct RecordMapping {
  std::vector<uint32_t> key_columns;
  std::string key_prefix;  // Of those columns' names, which the key's fields lack.
  bool value_omits_key = false;
  bool events_have_schemas = false;  // A change event is the member "payload".
  bool fills_one_partition = false;
  std::string time_zone;  // Of a message's time in a column without one. Empty for UTC.
};

// How a registry's subjects are named.
enum class SubjectNaming : uint8_t { kTopic, kRecord, kTopicAndRecord };

struct MessageOptions {
  EncodingOptions value;
  EncodingOptions key;  // Without KEY ENCODE, those of the value, or JSON if they cannot serve.
  bool key_is_stated = false;

  std::optional<RegistryOptions> registry;
  SubjectNaming naming = SubjectNaming::kTopic;

  std::optional<RecordMapping> mapping;
};

// Throws SqlError, naming the option, for one that is unknown, missing or invalid.
MessageOptions ParseMessageOptions(const Relation& source);

// Empty if there is no registry. `cancel` outlives it.
SchemaLookup RegistryLookup(const MessageOptions& options, const CancelToken& cancel);

// Store what later become `value.declared` and `key.declared`.
void DeclareSchema(const RegisteredSchema& schema, Feed& feed);
void DeclareKeySchema(const RegisteredSchema& schema, Feed& feed);

// The registry's subject for `part`, whose `suffix` is "key" or "value". Empty if it would need the
// name of a record, and none is given.
std::string SubjectOf(const MessageOptions& options, const EncodingOptions& part,
                      const std::string& topic, std::string_view suffix);

std::string_view EncodeName(MessageEncoding encoding);  // "JSON"

}  // namespace freshet
