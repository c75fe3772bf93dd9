// Which field of a message type goes with which column.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "wire/formats/decoding.h"
#include "wire/protobuf/protobuf_schema.h"

namespace freshet {

// For each column, the place of its field. The same name is best, then the same JSON name, and then
// each of those in another case. No field serves two columns.
std::vector<std::optional<uint32_t>> MatchProtoFields(const ProtoMessage& type,
                                                      std::span<const MessageField> columns);

// The fields of a record, as columns.
std::vector<MessageField> RecordColumns(Type record);

}  // namespace freshet
