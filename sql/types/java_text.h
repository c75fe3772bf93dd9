// Numbers as Java prints them, which is how Flink's casts and formats spell them.
#pragma once

#include <string>

#include "sql/types/numeric.h"

namespace freshet {

// As Float.toString and Double.toString: 3.0, 0.001, 1.0E-4, 1.23456789E7, NaN, -Infinity. A few
// numbers past 2^63, such as 2.0E23, get fewer digits here than Java 17 gives them.
void AppendJavaFloat(float value, std::string& out);
void AppendJavaDouble(double value, std::string& out);

// As BigDecimal.toString: 100.00, 0.000001, 1.0E-7. AppendNumeric is its toPlainString.
void AppendJavaDecimal(const Numeric& value, std::string& out);

// The same after stripTrailingZeros: 120.5, 1E+2, 0.
void AppendStrippedJavaDecimal(const Numeric& value, std::string& out);

}  // namespace freshet
