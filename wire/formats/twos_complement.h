// Decimals as Java writes them, and so Avro and Kafka Connect: the unscaled value, big-endian.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sql/types/numeric.h"

namespace freshet {

// Throws SqlError if there are no bytes, or it is past numeric's limits. The scale may be negative.
Numeric NumericFromTwosComplement(std::string_view bytes, int32_t scale, Arena& arena);

// Appends the fewest bytes that hold a finite value's coefficient.
void AppendTwosComplement(const Numeric& value, std::string& out);

}  // namespace freshet
