// Dates, timestamps and intervals, with PostgreSQL's epoch (2000-01-01), ranges, infinities and
// arithmetic. What leaves a range throws 22008.
#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace freshet {

inline constexpr int64_t kUnixEpochMicros = -946'684'800'000'000;
inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;
inline constexpr int32_t kDaysPerMonth = 30;  // Where an interval needs a month's length.
inline constexpr int32_t kMonthsPerYear = 12;
inline constexpr int kMaxTimePrecision = 6;  // Decimals of a second.

// `divisor` is positive.
template <typename Integer>
Integer FloorDivide(Integer dividend, std::type_identity_t<Integer> divisor) {
  return dividend / divisor - Integer{dividend % divisor < 0};
}

struct Date {
  int32_t days;
  auto operator<=>(const Date&) const = default;
};

struct Timestamp {
  int64_t micros;
  auto operator<=>(const Timestamp&) const = default;
};

// Sessions are in UTC, so this calculates as the Timestamp of the same micros does.
struct TimestampTz {
  int64_t micros;
  auto operator<=>(const TimestampTz&) const = default;
};

// Since midnight, up to and including 24:00:00.
struct Time {
  int64_t micros;
  auto operator<=>(const Time&) const = default;
};

struct Interval {
  int64_t micros;
  int32_t days;
  int32_t months;
};

inline constexpr Date kDateInfinity = {std::numeric_limits<int32_t>::max()};
inline constexpr Date kDateMinusInfinity = {std::numeric_limits<int32_t>::min()};
inline constexpr Timestamp kTimestampInfinity = {std::numeric_limits<int64_t>::max()};
inline constexpr Timestamp kTimestampMinusInfinity = {std::numeric_limits<int64_t>::min()};

inline bool IsFinite(Date date) { return date != kDateInfinity && date != kDateMinusInfinity; }
inline bool IsFinite(Timestamp timestamp) {
  return timestamp != kTimestampInfinity && timestamp != kTimestampMinusInfinity;
}

// Both start on 4714-11-24 BC. Dates end with the year 5874897, and timestamps with 294276.
inline bool IsDateInRange(int64_t days) { return days >= -2'451'545 && days < 2'145'031'949; }
inline bool IsTimestampInRange(int64_t micros) {
  return micros >= -211'813'488'000'000'000 && micros < 9'223'371'331'200'000'000;
}

// A day of the proleptic Gregorian calendar. The year 0 is 1 BC.
struct CivilDate {
  int32_t year;
  int32_t month;  // From 1.
  int32_t day;    // From 1.
};

int32_t DaysInMonth(int32_t year, int32_t month);
int64_t DaysFromCivil(CivilDate civil);  // Checks no range.
CivilDate CivilFromDays(int32_t days);

Timestamp DateToTimestamp(Date date);
Date TimestampToDate(Timestamp timestamp);
int64_t MicrosOfDay(Timestamp timestamp);  // Of a finite one.
Timestamp TimestampFromUnixMicros(int64_t unix_micros);

// -1, 0 or 1, even for a date that is too late to be a timestamp.
int Compare(Date left, Timestamp right);

Date AddDays(Date date, int64_t days);
int32_t Subtract(Date left, Date right);
Timestamp Add(Timestamp timestamp, const Interval& interval);
Timestamp Subtract(Timestamp timestamp, const Interval& interval);
Interval Subtract(Timestamp left, Timestamp right);

Interval Add(const Interval& left, const Interval& right);
Interval Subtract(const Interval& left, const Interval& right);
Interval Negate(const Interval& interval);
Interval Multiply(const Interval& interval, double factor);
Interval Divide(const Interval& interval, double divisor);

// What intervals compare by: their microseconds, with months of 30 days and days of 24 hours.
inline __int128 IntervalSpan(const Interval& interval) {
  const int64_t days = int64_t{interval.months} * kDaysPerMonth + interval.days;
  return static_cast<__int128>(days) * kMicrosPerDay + interval.micros;
}

// Rounds to timestamp(p). A modifier of -1 changes nothing.
Timestamp FitToModifier(Timestamp timestamp, int32_t modifier);

enum class IntervalField : uint8_t { kYear, kMonth, kDay, kHour, kMinute, kSecond };

// The modifier of `interval DAY TO SECOND(3)`. `interval SECOND` has first == last, `interval(3)`
// runs from kYear to kSecond, and a precision of -1 is none. ParseInterval and ParseText obey it.
int32_t IntervalModifier(IntervalField first, IntervalField last, int precision = -1);

struct IntervalQualifier {
  IntervalField first = IntervalField::kYear;
  IntervalField last = IntervalField::kSecond;
  int precision = -1;
};
IntervalQualifier IntervalQualifierOf(int32_t modifier);

// Drops what is finer than the modifier's last field, and rounds to its precision.
Interval FitToModifier(Interval interval, int32_t modifier);

}  // namespace freshet
