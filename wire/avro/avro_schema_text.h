// The names that Avro allows. AvroSchemaOf, which needs them most, is declared in avro_encoder.h.
#pragma once

#include <string>
#include <string_view>

namespace freshet {

// With an underscore for each character that is not allowed, and before a leading digit.
std::string ValidAvroName(std::string_view name);

}  // namespace freshet
