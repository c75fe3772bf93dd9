// The columns that a JSON Schema describes.
#pragma once

#include <string_view>
#include <vector>

#include "wire/formats/decoding.h"

namespace freshet {

// One for each of its top-level properties, in their order, and none if it lists none. Whatever is
// not of one scalar type, or null, is jsonb. Throws SqlError if `schema` is not a JSON object.
std::vector<MessageField> InferJsonSchemaFields(std::string_view schema);

}  // namespace freshet
