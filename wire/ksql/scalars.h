// Scalar values as text, the way that ksqlDB's JSON and DELIMITED have them: a date is days since
// 1970, a time or a timestamp is milliseconds, and bytes are in Base64.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sql/types/column.h"

namespace freshet {

// These throw SqlError if the value does not fit, and then have added nothing. `text` is valid
// UTF-8, and for a date or a time may also be in ISO 8601.
void ParseKsqlScalar(std::string_view text, ColumnBuilder& out);
void AddKsqlCount(int64_t count, ColumnBuilder& out);  // To integers, dates, times or timestamps.

// Throws SqlError for an infinite date or timestamp.
void AppendKsqlScalar(Type type, std::string_view cell, std::string& out);

}  // namespace freshet
