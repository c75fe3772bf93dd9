// Avro's values as text and as JSON. Logical types are spelled as SQL spells them, and a union is
// just the value of its branch.
#pragma once

#include <string>

#include "wire/avro/avro_input.h"

namespace freshet {

// These throw SqlError for a value that SQL does not have.
void AppendAvroJson(const AvroValue& value, std::string& out);  // Bytes are in base64.
void AppendAvroText(const AvroValue& value, std::string& out);  // Of a nested value, its JSON.

// For a message. It is short, and never throws.
std::string DescribeAvroValue(const AvroValue& value);

}  // namespace freshet
