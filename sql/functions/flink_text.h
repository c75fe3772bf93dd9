// Values as Flink's CAST spells and reads them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sql/functions/flink_zone.h"
#include "sql/types/cell.h"

namespace freshet {

// TRUE, 1.0E10, 2024-03-10 10:00:00.120, [a, NULL], {k=1}, (1, a).
void AppendFlinkText(Type type, Cell cell, const FlinkZone& zone, std::string& out);

// With `precision` decimals, or more if the value has them.
void AppendFlinkTimestamp(Timestamp time, int32_t precision, std::string& out);

// What is not UTF-8 becomes U+FFFD, as in Java. Throws 22021 for NUL, which no text holds.
void AppendAsUtf8(std::string_view bytes, std::string& out);

// These give nothing for what they cannot read. All but the first and the last skip spaces around
// it.
std::optional<bool> ReadFlinkBoolean(std::string_view text);
std::optional<int64_t> ReadFlinkInteger(std::string_view text);  // It drops a fraction.
std::optional<double> ReadFlinkDouble(std::string_view text);
std::optional<float> ReadFlinkFloat(std::string_view text);
std::optional<Numeric> ReadFlinkDecimal(std::string_view text, Arena& arena);
std::optional<Date> ReadFlinkDate(std::string_view text);
std::optional<Time> ReadFlinkTime(std::string_view text);
std::optional<Timestamp> ReadFlinkTimestamp(std::string_view text);

}  // namespace freshet
