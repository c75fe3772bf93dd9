// The columns that hold a Protobuf message.
#pragma once

#include <vector>

#include "wire/formats/decoding.h"
#include "wire/protobuf/protobuf_schema.h"

namespace freshet {

// One for each field, under the field's own name, and none NOT NULL. Throws SqlError if there is no
// field.
std::vector<MessageField> InferProtobufFields(const ProtoMessage& message);

}  // namespace freshet
