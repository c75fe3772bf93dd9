// Flink's decimals: they round half up to their type, and are NULL when they overflow it.
#pragma once

#include <optional>

#include "sql/functions/flink_types.h"

namespace freshet {

// A numeric type that is no DECIMAL fits as in PostgreSQL.
std::optional<Numeric> FitDecimal(const Numeric& value, Type type, Arena& arena);

// With the fewest digits that read back as the value. Nothing for NaN and infinities.
std::optional<Numeric> ShortestDecimal(double value, Arena& arena);

// Rounded half up to `scale` decimals. Both are finite.
Numeric DivideToScale(const Numeric& dividend, const Numeric& divisor, int32_t scale, Arena& arena);

}  // namespace freshet
