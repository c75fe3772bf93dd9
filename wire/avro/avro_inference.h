// The columns that hold an Avro schema's values.
#pragma once

#include <string_view>
#include <vector>

#include "wire/formats/decoding.h"
#include "wire/formats/registered_schema.h"

namespace freshet {

// A field for each of the record's, or a single one named "value" for any other schema. None is
// NOT NULL, since a later schema may drop it. With `within`, they are those of the record in that
// field, such as "after". Throws SqlError if the schema is not valid, or has no such record.
std::vector<MessageField> InferAvroFields(const RegisteredSchema& schema,
                                          std::string_view within = {});

}  // namespace freshet
