#include "sql/types/datetime.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "sql/types/compare.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

// The calendar repeats every 400 years. Counted from March, a year ends with its leap day, and the
// lengths of its months follow a line: 153 days to five months.
constexpr int64_t kDaysPerEra = 146'097;
constexpr int64_t kDaysFromMarchOfYearZero = 730'425;  // To the epoch.

// An interval's modifier is a set of fields above 16 bits of precision. The bits are PostgreSQL's.
constexpr int32_t kFieldBits[] = {1 << 2, 1 << 1, 1 << 3, 1 << 10, 1 << 11, 1 << 12};
constexpr int32_t kAllFields = 0x7fff;
constexpr int32_t kNoPrecision = 0xffff;

[[noreturn]] void ThrowOutOfRange(const char* message) {
  throw SqlError(SqlState::kDatetimeFieldOverflow, message);
}

Timestamp CheckedTimestamp(Int128 micros) {
  const auto narrow = static_cast<int64_t>(micros);
  if (narrow != micros || !IsTimestampInRange(narrow)) ThrowOutOfRange("timestamp out of range");
  return {narrow};
}

Interval CheckedInterval(Int128 micros, int64_t days, int64_t months) {
  const Interval interval = {static_cast<int64_t>(micros), static_cast<int32_t>(days),
                             static_cast<int32_t>(months)};
  if (interval.micros != micros || interval.days != days || interval.months != months)
    ThrowOutOfRange("interval out of range");
  return interval;
}

template <typename Integer>
Integer TruncateField(double value) {
  constexpr auto kLeast = static_cast<double>(std::numeric_limits<Integer>::min());
  if (std::isnan(value) || value < kLeast || value >= -kLeast)
    ThrowOutOfRange("interval out of range");
  return static_cast<Integer>(value);
}

// A day past the end of the new month becomes its last.
Timestamp AddMonths(Timestamp timestamp, int64_t months) {
  CivilDate civil = CivilFromDays(TimestampToDate(timestamp).days);
  const int64_t total = int64_t{civil.year} * kMonthsPerYear + civil.month - 1 + months;
  civil.year = static_cast<int32_t>(FloorDivide(total, kMonthsPerYear));
  civil.month = static_cast<int32_t>(total - int64_t{civil.year} * kMonthsPerYear) + 1;
  civil.day = std::min(civil.day, DaysInMonth(civil.year, civil.month));
  return CheckedTimestamp(Int128{DaysFromCivil(civil)} * kMicrosPerDay + MicrosOfDay(timestamp));
}

Timestamp Shift(Timestamp timestamp, const Interval& interval, int64_t direction) {
  if (!IsFinite(timestamp)) return timestamp;
  if (interval.months != 0) timestamp = AddMonths(timestamp, direction * interval.months);
  timestamp =
      CheckedTimestamp(timestamp.micros + Int128{direction} * interval.days * kMicrosPerDay);
  return CheckedTimestamp(timestamp.micros + Int128{direction} * interval.micros);
}

double RoundToMillionths(double value) { return std::rint(value * 1e6) / 1e6; }

// Fractions of months spill into days, and those of days into time; nothing is carried upwards.
// The order of the floating-point steps decides the last microsecond, so it is PostgreSQL's.
template <typename Operation>
Interval ScaleInterval(const Interval& interval, double operand, Operation apply) {
  constexpr double kSecondsPerDay = 86'400;
  const double exact_months = apply(interval.months, operand);
  const double exact_days = apply(interval.days, operand);
  const auto months = TruncateField<int32_t>(exact_months);
  const auto days = TruncateField<int32_t>(exact_days);

  const double spilled_days = RoundToMillionths((exact_months - months) * kDaysPerMonth);
  const double day_fraction = exact_days - days + spilled_days - std::trunc(spilled_days);
  double spilled_seconds = RoundToMillionths(day_fraction * kSecondsPerDay);
  const double carried_days = std::trunc(spilled_seconds / kSecondsPerDay);
  spilled_seconds -= carried_days * kSecondsPerDay;

  const double micros =
      apply(static_cast<double>(interval.micros), operand) + spilled_seconds * kMicrosPerSecond;
  const auto extra_days = static_cast<int64_t>(carried_days + std::trunc(spilled_days));
  return CheckedInterval(TruncateField<int64_t>(std::rint(micros)), days + extra_days, months);
}

// Halves go away from zero.
Int128 RoundMicros(int64_t micros, int precision) {
  const auto unit = static_cast<int64_t>(kPowersOfTen[kMaxTimePrecision - precision]);
  const int64_t excess = micros % unit;
  const Int128 truncated = micros - excess;
  if (2 * std::abs(excess) < unit) return truncated;
  return micros < 0 ? truncated - unit : truncated + unit;
}

}  // namespace

int32_t DaysInMonth(int32_t year, int32_t month) {
  constexpr int32_t kDays[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  const bool leap_day = month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  return kDays[month - 1] + (leap_day ? 1 : 0);
}

int64_t DaysFromCivil(CivilDate civil) {
  const bool before_march = civil.month < 3;
  const int64_t year = int64_t{civil.year} - (before_march ? 1 : 0);
  const int64_t month = before_march ? civil.month + 9 : civil.month - 3;
  const int64_t centuries = FloorDivide(year, 100);
  const int64_t leap_days = (year >> 2) - centuries + (centuries >> 2);
  const int64_t day_of_year = (153 * month + 2) / 5 + civil.day - 1;
  return year * 365 + leap_days + day_of_year - kDaysFromMarchOfYearZero;
}

CivilDate CivilFromDays(int32_t days) {
  // In quarters of days, centuries and the years within one have whole average lengths.
  const int64_t quarters = 4 * (days + kDaysFromMarchOfYearZero) + 3;
  const int64_t century = FloorDivide(quarters, kDaysPerEra);
  const auto quarters_in_century = static_cast<int32_t>(quarters - century * kDaysPerEra) | 3;
  const int32_t year = static_cast<int32_t>(century) * 100 + quarters_in_century / 1461;
  const int32_t day_of_year = quarters_in_century % 1461 / 4;
  const int32_t month = (5 * day_of_year + 2) / 153;
  const int32_t day = day_of_year - (153 * month + 2) / 5 + 1;
  return month < 10 ? CivilDate{year, month + 3, day} : CivilDate{year + 1, month - 9, day};
}

Timestamp DateToTimestamp(Date date) {
  if (!IsFinite(date)) return date.days < 0 ? kTimestampMinusInfinity : kTimestampInfinity;
  int64_t micros = 0;
  if (__builtin_mul_overflow(date.days, kMicrosPerDay, &micros) || !IsTimestampInRange(micros))
    ThrowOutOfRange("date out of range for timestamp");
  return {micros};
}

Date TimestampToDate(Timestamp timestamp) {
  if (!IsFinite(timestamp)) return timestamp.micros < 0 ? kDateMinusInfinity : kDateInfinity;
  return {static_cast<int32_t>(FloorDivide(timestamp.micros, kMicrosPerDay))};
}

int64_t MicrosOfDay(Timestamp timestamp) {
  return timestamp.micros - FloorDivide(timestamp.micros, kMicrosPerDay) * kMicrosPerDay;
}

Timestamp TimestampFromUnixMicros(int64_t unix_micros) {
  return CheckedTimestamp(Int128{unix_micros} + kUnixEpochMicros);
}

int Compare(Date left, Timestamp right) {
  const int by_day = Compare(left, TimestampToDate(right));
  if (by_day != 0 || !IsFinite(right)) return by_day;
  return MicrosOfDay(right) == 0 ? 0 : -1;
}

Date AddDays(Date date, int64_t days) {
  if (!IsFinite(date)) return date;
  int32_t sum = 0;
  if (__builtin_add_overflow(date.days, days, &sum) || !IsDateInRange(sum))
    ThrowOutOfRange("date out of range");
  return {sum};
}

int32_t Subtract(Date left, Date right) {
  if (!IsFinite(left) || !IsFinite(right)) ThrowOutOfRange("cannot subtract infinite dates");
  return left.days - right.days;
}

Timestamp Add(Timestamp timestamp, const Interval& interval) {
  return Shift(timestamp, interval, 1);
}

Timestamp Subtract(Timestamp timestamp, const Interval& interval) {
  return Shift(timestamp, interval, -1);
}

Interval Subtract(Timestamp left, Timestamp right) {
  if (!IsFinite(left) || !IsFinite(right)) ThrowOutOfRange("cannot subtract infinite timestamps");
  const int64_t micros = CheckedInterval(Int128{left.micros} - right.micros, 0, 0).micros;
  return {.micros = micros % kMicrosPerDay, .days = static_cast<int32_t>(micros / kMicrosPerDay)};
}

Interval Add(const Interval& left, const Interval& right) {
  return CheckedInterval(Int128{left.micros} + right.micros, int64_t{left.days} + right.days,
                         int64_t{left.months} + right.months);
}

Interval Subtract(const Interval& left, const Interval& right) {
  return CheckedInterval(Int128{left.micros} - right.micros, int64_t{left.days} - right.days,
                         int64_t{left.months} - right.months);
}

Interval Negate(const Interval& interval) { return Subtract(Interval{}, interval); }

Interval Multiply(const Interval& interval, double factor) {
  return ScaleInterval(interval, factor, std::multiplies<>());
}

Interval Divide(const Interval& interval, double divisor) {
  if (divisor == 0) throw SqlError(SqlState::kDivisionByZero, "division by zero");
  return ScaleInterval(interval, divisor, std::divides<>());
}

Timestamp FitToModifier(Timestamp timestamp, int32_t modifier) {
  if (modifier < 0 || modifier >= kMaxTimePrecision || !IsFinite(timestamp)) return timestamp;
  return CheckedTimestamp(RoundMicros(timestamp.micros, modifier));
}

int32_t IntervalModifier(IntervalField first, IntervalField last, int precision) {
  int32_t fields = 0;
  for (auto i = static_cast<size_t>(first); i <= static_cast<size_t>(last); ++i)
    fields |= kFieldBits[i];
  if (first == IntervalField::kYear && last == IntervalField::kSecond) {
    if (precision < 0) return -1;
    fields = kAllFields;
  }
  return fields << 16 | (precision < 0 ? kNoPrecision : std::min(precision, kMaxTimePrecision));
}

IntervalQualifier IntervalQualifierOf(int32_t modifier) {
  if (modifier < 0) return {};
  IntervalQualifier qualifier = {.first = IntervalField::kSecond, .last = IntervalField::kYear};
  for (size_t i = 0; i < std::size(kFieldBits); ++i) {
    if ((modifier >> 16 & kFieldBits[i]) == 0) continue;
    qualifier.last = static_cast<IntervalField>(i);
    qualifier.first = std::min(qualifier.first, qualifier.last);
  }
  if ((modifier & kNoPrecision) != kNoPrecision) qualifier.precision = modifier & kNoPrecision;
  return qualifier;
}

Interval FitToModifier(Interval interval, int32_t modifier) {
  const auto [micros, days, months] = interval;
  const IntervalQualifier qualifier = IntervalQualifierOf(modifier);
  switch (qualifier.last) {
    case IntervalField::kYear:
      return {0, 0, months - months % kMonthsPerYear};
    case IntervalField::kMonth:
      return {0, 0, months};
    case IntervalField::kDay:
      return {0, days, months};
    case IntervalField::kHour:
      return {micros - micros % kMicrosPerHour, days, months};
    case IntervalField::kMinute:
      return {micros - micros % kMicrosPerMinute, days, months};
    case IntervalField::kSecond:
      break;
  }
  if (qualifier.precision < 0) return interval;
  return CheckedInterval(RoundMicros(micros, qualifier.precision), days, months);
}

}  // namespace freshet
