// The schemas that ksqlDB registers for its types, which are those of Kafka Connect's converters.
#pragma once

#include <string>
#include <string_view>

#include "sql/types/type.h"

namespace freshet {

// `type` is a STRUCT of the columns, or that of the one column which is written bare. `name` is a
// full one. These throw SqlError for a name or a type that the language cannot have.
std::string KsqlAvroSchema(Type type, std::string_view name);
std::string KsqlProtobufSchema(Type type, std::string_view name);  // An empty name is the usual.
std::string KsqlJsonSchema(Type type, std::string_view name);      // An empty name is none.

}  // namespace freshet
