// Dates, timestamps and intervals, with PostgreSQL's epoch (2000-01-01), ranges and infinities.
#pragma once

#include <compare>
#include <cstdint>

namespace freshet {

inline constexpr int64_t kUnixEpochMicros = -946'684'800'000'000;

struct Date {
  int32_t days;
  auto operator<=>(const Date&) const = default;
};

struct Timestamp {
  int64_t micros;
  auto operator<=>(const Timestamp&) const = default;
};

struct TimestampTz {
  int64_t micros;
  auto operator<=>(const TimestampTz&) const = default;
};

struct Interval {
  int64_t micros;
  int32_t days;
  int32_t months;
};

}  // namespace freshet
