// The type that ksqlDB infers from a registry's schema.
#pragma once

#include <string_view>

#include "sql/types/type.h"
#include "wire/formats/registered_schema.h"

namespace freshet {

inline constexpr size_t kMaxInferredKsqlFields = 100'000;  // At all depths together.

// A record gives a STRUCT. `message_name` is for Protobuf, as ProtobufSchema::Message takes it.
// Unless it `keeps_case`, fields are named in upper case. Throws SqlError if the schema is invalid,
// or has what no type can hold, such as a record that contains itself.
Type InferKsqlType(const RegisteredSchema& schema, std::string_view message_name, bool keeps_case);

}  // namespace freshet
