// Flink's fields and arithmetic of times. They take local timestamps, to which the binder converts.

#include <iterator>

#include "sql/functions/calendar.h"
#include "sql/functions/families.h"
#include "sql/functions/flink_time_unit.h"
#include "sql/functions/kernel.h"

namespace freshet {
namespace {

using enum FlinkTimeUnit;

int64_t FloorTo(int64_t value, int64_t step) { return value - (value % step + step) % step; }

// One unit, up to kMicrosecond.
Interval LengthOf(int32_t unit) {
  constexpr Interval kLengths[] = {{.months = 12'000},
                                   {.months = 1200},
                                   {.months = 120},
                                   {.months = 12},
                                   {.months = 3},
                                   {.months = 1},
                                   {7 * kMicrosPerDay},
                                   {kMicrosPerDay},
                                   {kMicrosPerHour},
                                   {kMicrosPerMinute},
                                   {kMicrosPerSecond},
                                   {1000},
                                   {1}};
  return kLengths[static_cast<size_t>(unit) % std::size(kLengths)];
}

// Nothing for a field of the date.
std::optional<int64_t> ClockField(FlinkTimeUnit unit, int64_t micros) {
  switch (unit) {
    case kHour:
      return micros / kMicrosPerHour % 24;
    case kMinute:
      return micros / kMicrosPerMinute % 60;
    case kSecond:
      return micros / kMicrosPerSecond % 60;
    case kMillisecond:
      return micros % kMicrosPerSecond / 1000;
    case kMicrosecond:
      return micros % kMicrosPerSecond;
    case kNanosecond:
      return micros % kMicrosPerSecond * 1000;
    default:
      return std::nullopt;
  }
}

int64_t DateField(FlinkTimeUnit unit, int32_t days) {
  const CivilDate date = CivilFromDays(days);
  switch (unit) {
    case kMillennium:
      return (date.year + 999) / 1000;
    case kCentury:
      return (date.year + 99) / 100;
    case kDecade:
      return date.year / 10;
    case kYear:
      return date.year;
    case kQuarter:
      return (date.month + 2) / 3;
    case kMonth:
      return date.month;
    case kWeek:
      return IsoWeek(days);
    case kDayOfWeek:
      return DaysSinceMonday(days + 1) + 1;
    case kIsoDayOfWeek:
      return DaysSinceMonday(days) + 1;
    case kDayOfYear:
      return DayOfYear(days);
    case kIsoYear:
      return IsoYear(days);
    default:
      return date.day;
  }
}

std::optional<int64_t> Extract(Timestamp time, int32_t field) noexcept {
  const auto unit = static_cast<FlinkTimeUnit>(field);
  if (!IsFinite(time)) return std::nullopt;
  if (unit == kEpoch)
    return static_cast<int64_t>((Int128{time.micros} - kUnixEpochMicros) / kMicrosPerSecond);
  const int64_t midnight = FloorTo(time.micros, kMicrosPerDay);
  if (const std::optional<int64_t> value = ClockField(unit, time.micros - midnight)) return value;
  return DateField(unit, static_cast<int32_t>(midnight / kMicrosPerDay));
}

std::optional<int64_t> ExtractFromInterval(const Interval& interval, int32_t field) noexcept {
  const auto unit = static_cast<FlinkTimeUnit>(field);
  const Int128 span = IntervalSpan({.micros = interval.micros, .days = interval.days});
  if (unit == kMonth) return interval.months % kMonthsPerYear;
  if (unit == kQuarter) return (interval.months % kMonthsPerYear - 1) / 3 + 1;
  if (unit < kMonth) return interval.months / LengthOf(field).months;
  if (unit == kDay) return static_cast<int64_t>(span / kMicrosPerDay);
  if (unit == kEpoch) return static_cast<int64_t>(IntervalSpan(interval) / kMicrosPerSecond);
  return ClockField(unit, static_cast<int64_t>(span % kMicrosPerDay));
}

// A week starts on Sunday, and a century with its year 1.
Timestamp FloorTime(Timestamp time, int32_t unit) {
  constexpr int64_t kFirstSunday = kMicrosPerDay;
  if (!IsFinite(time)) return time;
  const Interval length = LengthOf(unit);
  if (length.months == 0)
    return {FloorTo(time.micros - kFirstSunday, length.micros) + kFirstSunday};
  const CivilDate date = CivilFromDays(TimestampToDate(time).days);
  const int64_t origin = static_cast<FlinkTimeUnit>(unit) <= kCentury ? kMonthsPerYear : 0;
  const int64_t month = int64_t{date.year} * kMonthsPerYear + date.month - 1;
  const auto first = static_cast<int32_t>(FloorTo(month - origin, length.months) + origin);
  const int32_t year = FloorDivide(first, kMonthsPerYear);
  return TimestampAt(DaysFromCivil({year, first - year * kMonthsPerYear + 1, 1}), 0);
}

Timestamp CeilTime(Timestamp time, int32_t unit) {
  const Timestamp floor = FloorTime(time, unit);
  return floor == time ? time : Add(floor, LengthOf(unit));
}

Interval Units(int64_t count, int32_t unit) {
  Interval length = LengthOf(unit);
  if (__builtin_mul_overflow(length.micros, count, &length.micros) ||
      __builtin_mul_overflow(length.months, count, &length.months))
    ThrowIntervalOutOfRange();
  return length;
}

// A date ignores what is left of a day.
Interval WholeDays(const Interval& interval) noexcept {
  return {interval.micros - interval.micros % kMicrosPerDay, interval.days, interval.months};
}

Date MonthsAfter(Date date, int32_t months) {
  return TimestampToDate(Add(DateToTimestamp(date), Interval{.months = months}));
}

int32_t MonthsBetweenDays(Date from, Date to) {
  if (to < from) return -MonthsBetweenDays(to, from);
  const CivilDate first = CivilFromDays(from.days);
  const CivilDate last = CivilFromDays(to.days);
  const int32_t months = (last.year - first.year) * kMonthsPerYear + last.month - first.month;
  return MonthsAfter(from, months) > to ? months - 1 : months;
}

// As in Flink, the time of day counts only when the months end on the very day.
int32_t MonthsBetween(Timestamp from, Timestamp to) {
  const int32_t months = MonthsBetweenDays(TimestampToDate(from), TimestampToDate(to));
  const bool ends_on_day = MonthsAfter(TimestampToDate(from), months) == TimestampToDate(to);
  return ends_on_day && MicrosOfDay(to) < MicrosOfDay(from) ? months - 1 : months;
}

std::optional<int32_t> Difference(Timestamp from, Timestamp to, int32_t unit) {
  if (!IsFinite(from) || !IsFinite(to)) return std::nullopt;
  const Interval length = LengthOf(unit);
  if (length.months != 0) return MonthsBetween(from, to) / length.months;
  return static_cast<int32_t>((Int128{to.micros} - from.micros) / length.micros);
}

}  // namespace

void RegisterFlinkTimes(FunctionRegistry& registry) {
  registry.Add<Extract>("flink_extract").Internal();
  registry.Add<ExtractFromInterval>("flink_extract").Internal();
  registry.Add<FloorTime>("flink_floor_time").Internal();
  registry.Add<CeilTime>("flink_ceil_time").Internal();
  registry.Add<Units>("flink_interval").Internal();
  registry.Add<WholeDays>("flink_whole_days").Internal();
  registry.Add<Difference>("flink_time_difference").Internal();
}

}  // namespace freshet
