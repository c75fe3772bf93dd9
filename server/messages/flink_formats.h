// The options of Flink's formats. A source or a sink that stands for a Flink table keeps them under
// their own names, after the prefixes of ENCODE and KEY ENCODE.
#pragma once

#include <string>

#include "server/connectors/options.h"
#include "server/messages/encoding_options.h"

namespace freshet {

// Reads those that follow `prefix`. Throws SqlError, with the option's full name, for one that is
// unknown or invalid. Those of a schema registry are not among them.
EncodingOptions ReadFlinkFormat(MessageEncoding encoding, bool of_changes, const Options& options,
                                const std::string& prefix);

// Two of Avro's, after the same prefixes: the schema's text, and whether payloads name theirs.
inline constexpr const char* kAvroSchemaOption = "avro.schema";
inline constexpr const char* kAvroFramedOption = "avro.framed";

// Marks `relation` as having such formats.
void StoreRecordMapping(const RecordMapping& mapping, Relation& relation);
bool HasFlinkFormats(const Relation& relation);

// For ParseMessageOptions, which adds the registry.
MessageOptions ReadFlinkFormats(const Relation& relation);

}  // namespace freshet
