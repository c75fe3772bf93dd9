// Values as ksqlDB's CAST spells and reads them, and its times as counts since 1970.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sql/types/cell.h"
#include "sql/types/sql_error.h"

namespace freshet {

inline constexpr int64_t kMicrosPerMilli = 1000;

int64_t UnixMillisOf(Timestamp time);
Timestamp TimestampOfUnixMillis(int64_t millis);  // Throws 22008 if there is none.

// true, 1.0E10, 2024-03-10T10:00:00.120, [a, null], {k=1}, Struct{A=1,B=x}. Bytes are in Base64.
void AppendKsqlText(Type type, Cell cell, std::string& out);

// These give nothing for what they cannot read.
std::optional<bool> ReadKsqlBoolean(std::string_view text);  // Any start of true, yes, false or no.
std::optional<int64_t> ReadKsqlInteger(std::string_view text);

// ISO 8601. A date or a timestamp may stop early, as in 2020-01, and the latter have an offset.
std::optional<Date> ReadKsqlDate(std::string_view text);
std::optional<Time> ReadKsqlTime(std::string_view text);
std::optional<Timestamp> ReadKsqlTimestamp(std::string_view text);

// Z, +2, +02, +0200 or +02:00, in seconds east.
std::optional<int32_t> ReadKsqlOffset(std::string_view text);

// 22P02: could not read "<text>" as <what>. A long text gives only its beginning.
SqlError UnreadableAs(std::string_view text, std::string_view what);

// 22023: <what> "<text>" is not supported.
SqlError UnknownChoice(std::string_view what, std::string_view text, std::string hint);

}  // namespace freshet
