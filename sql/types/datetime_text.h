// Dates, timestamps and intervals as text (DateStyle ISO, MDY; IntervalStyle postgres), in the
// zone of session_zone.h.
// The parsers throw PostgreSQL's errors.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sql/types/datetime.h"

namespace freshet {

enum class DateSyntax : uint8_t {
  kPostgres,

  // For records from outside, where a guess would be a silent misread. A date needs a year of four
  // digits, which must lead unless the month is named: 01/02/2024 is refused. A `timestamp` with
  // an offset or zone is converted to UTC, where PostgreSQL drops the offset.
  kStrict,
};

Date ParseDate(std::string_view text, DateSyntax syntax = DateSyntax::kPostgres);
Timestamp ParseTimestamp(std::string_view text, DateSyntax syntax = DateSyntax::kPostgres);
TimestampTz ParseTimestampTz(std::string_view text, DateSyntax syntax = DateSyntax::kPostgres);

// Reads the postgres, SQL-standard and ISO 8601 forms. The modifier (IntervalModifier) gives a bare
// number its unit, as in INTERVAL '4' DAY, and the result is fitted to it.
Interval ParseInterval(std::string_view text, int32_t modifier = -1);

void AppendDate(Date date, std::string& out);
void AppendTimestamp(Timestamp timestamp, std::string& out);
void AppendTimestampTz(TimestampTz timestamp, std::string& out);
void AppendInterval(const Interval& interval, std::string& out);

}  // namespace freshet
