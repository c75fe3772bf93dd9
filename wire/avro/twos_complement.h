// The coefficients of decimals as big-endian bytes in two's complement, of any length.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sql/types/numeric.h"

namespace freshet {

// A negative scale appends zeros. Throws SqlError if there are no bytes, or past numeric's limits.
Numeric AvroDecimalFromBytes(std::string_view bytes, int32_t scale, Arena& arena);

// Appends the fewest bytes that hold a finite value's coefficient.
void AppendAvroCoefficient(const Numeric& value, std::string& out);

}  // namespace freshet
