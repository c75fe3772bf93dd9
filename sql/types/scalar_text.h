// Booleans, integers and floats as text. The parsers skip surrounding white space, and throw
// PostgreSQL's errors.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace freshet {

bool ParseBool(std::string_view text);
int16_t ParseInt16(std::string_view text);
int32_t ParseInt32(std::string_view text);
int64_t ParseInt64(std::string_view text);
float ParseFloat32(std::string_view text);
double ParseFloat64(std::string_view text);

void AppendInteger(int64_t value, std::string& out);

// The shortest text that reads back as the same value: 0.1, 1e+100, NaN, -Infinity.
void AppendFloat32(float value, std::string& out);
void AppendFloat64(double value, std::string& out);

}  // namespace freshet
