// The types that a schema's files declare. This is all that is seen of libprotobuf's work.
#pragma once

#include <deque>
#include <span>
#include <string_view>
#include <vector>

#include "wire/protobuf/protobuf_schema.h"

namespace freshet {

struct ProtoTypes {
  std::deque<ProtoMessage> messages;
  std::deque<ProtoEnum> enums;
  std::vector<const ProtoMessage*> outermost;  // Those of the schema's own file.
};

// Fills in all but the slots, and the meanings of well-known types. Throws SqlError.
void ParseProtoTypes(std::string_view text, std::span<const ReferencedSchema> references,
                     ProtoTypes& types);

}  // namespace freshet
