// The well-known files and types, which a schema may use though no registry holds them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "wire/protobuf/protobuf_schema.h"

namespace freshet {

// The text of a file under google/type/ or confluent/. libprotobuf has those of google/protobuf/.
std::optional<std::string> KnownProtoFile(std::string_view path);

ProtoMeaning MeaningOf(const ProtoMessage& message);

}  // namespace freshet
