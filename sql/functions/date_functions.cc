// Builds, bins and compares dates, times and intervals, and moves them between zones.

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <utility>

#include "sql/functions/calendar.h"
#include "sql/functions/compiled.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/datetime_text.h"
#include "sql/types/session_zone.h"
#include "sql/types/text_scanner.h"
#include "sql/types/time_of_day.h"
#include "sql/types/time_zone.h"

namespace freshet {
namespace {

using Text = std::string_view;

[[noreturn]] void ThrowOutOfRange(std::string message) {
  throw SqlError(SqlState::kDatetimeFieldOverflow, std::move(message));
}

template <typename T>
T IntervalPart(Int128 value) {
  if (static_cast<T>(value) != value) ThrowIntervalOutOfRange();
  return static_cast<T>(value);
}

// Nothing unless it fits 64 bits.
std::optional<int64_t> SecondsToMicros(double seconds) {
  const double micros = std::rint(seconds * kMicrosPerSecond);
  if (!(std::abs(micros) < static_cast<double>(std::numeric_limits<int64_t>::max())))
    return std::nullopt;
  return static_cast<int64_t>(micros);
}

Date MakeDate(int32_t year, int32_t month, int32_t day) {
  const CivilDate date = {year < 0 ? year + 1 : year, month, day};
  const bool is_valid = year != 0 && IsValidDate(date);
  if (is_valid && IsDateInRange(DaysFromCivil(date)))
    return {static_cast<int32_t>(DaysFromCivil(date))};
  ThrowOutOfRange(fmt::format("date {}out of range: {}-{:02}-{:02}", is_valid ? "" : "field value ",
                              date.year, month, day));
}

// A second of 60 and the time 24:00:00 are allowed.
Time MakeTime(int32_t hour, int32_t minute, double second) {
  const int64_t micros = SecondsToMicros(second).value_or(-1);
  const Int128 total = Int128{hour} * kMicrosPerHour + Int128{minute} * kMicrosPerMinute + micros;
  if (hour < 0 || minute < 0 || minute >= 60 || micros < 0 || micros > kMicrosPerMinute ||
      total > kMicrosPerDay) {
    ThrowOutOfRange(
        fmt::format("time field value out of range: {}:{:02}:{:02g}", hour, minute, second));
  }
  return {static_cast<int64_t>(total)};
}

Timestamp MakeTimestamp(int32_t year, int32_t month, int32_t day, int32_t hour, int32_t minute,
                        double second) {
  const Date date = MakeDate(year, month, day);
  return TimestampAt(date.days, MakeTime(hour, minute, second).micros);
}

TimestampTz MakeMoment(int32_t year, int32_t month, int32_t day, int32_t hour, int32_t minute,
                       double second) {
  return FromSessionTime(MakeTimestamp(year, month, day, hour, minute, second));
}

// Unlike in AT TIME ZONE, an offset counts east here, as it does in the text of a timestamp.
TimestampTz MakeTimestampInZone(int32_t year, int32_t month, int32_t day, int32_t hour,
                                int32_t minute, double second, Text zone) {
  const Timestamp local = MakeTimestamp(year, month, day, hour, minute, second);
  const bool has_sign = zone.starts_with('+') || zone.starts_with('-');
  if (!has_sign && !zone.empty() && IsDigit(zone[0])) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("invalid input syntax for type numeric time zone: \"{}\"", zone))
        .WithHint(R"(Numeric time zones must have "-" or "+" as first character.)");
  }
  if (!has_sign) return Compiled<TimeZone>(zone).FromLocal(local);
  try {
    const TimestampTz shifted_epoch = ParseTimestampTz(fmt::format("2000-01-01 00:00{}", zone));
    return {TimestampAt(0, Int128{local.micros} + shifted_epoch.micros).micros};
  } catch (const SqlError&) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("numeric time zone \"{}\" out of range", zone));
  }
}

Interval MakeInterval(int32_t years, int32_t months, int32_t weeks, int32_t days, int32_t hours,
                      int32_t minutes, double seconds) {
  const std::optional<int64_t> micros = SecondsToMicros(seconds);
  if (!micros) ThrowIntervalOutOfRange();
  const Int128 clock = Int128{hours} * kMicrosPerHour + Int128{minutes} * kMicrosPerMinute;
  return {.micros = IntervalPart<int64_t>(clock + *micros),
          .days = IntervalPart<int32_t>(Int128{weeks} * kDaysPerWeek + days),
          .months = IntervalPart<int32_t>(Int128{years} * kMonthsPerYear + months)};
}

TimestampTz FromUnixSeconds(double seconds) {
  if (std::isnan(seconds)) ThrowOutOfRange("timestamp cannot be NaN");
  if (std::isinf(seconds))
    return {(seconds < 0 ? kTimestampMinusInfinity : kTimestampInfinity).micros};
  constexpr int64_t kUnixEpochSeconds = kUnixEpochMicros / kMicrosPerSecond;
  const std::optional<int64_t> micros = SecondsToMicros(seconds + kUnixEpochSeconds);
  if (!micros || !IsTimestampInRange(*micros))
    ThrowOutOfRange(fmt::format("timestamp out of range: \"{:g}\"", seconds));
  return {*micros};
}

// A month that is borrowed has the length of the earlier one.
Interval Age(Timestamp later, Timestamp earlier) {
  if (!IsFinite(later) || !IsFinite(earlier)) ThrowTimestampOutOfRange();
  if (later < earlier) return Negate(Age(earlier, later));
  const CivilDate to = CivilFromDays(TimestampToDate(later).days);
  const CivilDate from = CivilFromDays(TimestampToDate(earlier).days);
  Interval age = {.micros = MicrosOfDay(later) - MicrosOfDay(earlier),
                  .days = to.day - from.day,
                  .months = (to.year - from.year) * kMonthsPerYear + to.month - from.month};
  if (age.micros < 0) {
    age.micros += kMicrosPerDay;
    --age.days;
  }
  if (age.days < 0) {
    age.days += DaysInMonth(from.year, from.month);
    --age.months;
  }
  return age;
}

Interval AgeToday(Timestamp time, const KernelCall& call) {
  return Age(DateToTimestamp(TimestampToDate(ToSessionTime(call.transaction_start))), time);
}

Interval AgeOfMoments(TimestampTz later, TimestampTz earlier) {
  return Age(ToSessionTime(later), ToSessionTime(earlier));
}

Interval AgeOfMomentToday(TimestampTz time, const KernelCall& call) {
  return AgeToday(ToSessionTime(time), call);
}

Timestamp Bin(const Interval& stride, Timestamp time, Timestamp origin) {
  if (!IsFinite(time)) return time;
  if (!IsFinite(origin)) ThrowOutOfRange("origin out of range");
  if (stride.months != 0) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "timestamps cannot be binned into intervals containing months or years");
  }
  const auto width = IntervalPart<int64_t>(IntervalSpan(stride));
  if (width <= 0) ThrowOutOfRange("stride must be greater than zero");
  const int64_t excess = IntervalPart<int64_t>(Int128{time.micros} - origin.micros) % width;
  return TimestampAt(0, Int128{time.micros} - (excess < 0 ? excess + width : excess));
}

// Division toward zero leaves all parts with one sign.
Interval JustifyHours(const Interval& interval) {
  const Int128 span = IntervalSpan({interval.micros, interval.days, 0});
  return {static_cast<int64_t>(span % kMicrosPerDay), IntervalPart<int32_t>(span / kMicrosPerDay),
          interval.months};
}

Interval JustifyDays(const Interval& interval) {
  const int64_t days = int64_t{interval.months} * kDaysPerMonth + interval.days;
  return {interval.micros, static_cast<int32_t>(days % kDaysPerMonth),
          IntervalPart<int32_t>(days / kDaysPerMonth)};
}

Interval JustifyInterval(const Interval& interval) {
  const Int128 span = IntervalSpan(interval);
  const Int128 days = span / kMicrosPerDay;
  return {static_cast<int64_t>(span % kMicrosPerDay), static_cast<int32_t>(days % kDaysPerMonth),
          IntervalPart<int32_t>(days / kDaysPerMonth)};
}

bool IsFiniteDate(Date date) noexcept { return IsFinite(date); }
bool IsFiniteTimestamp(Timestamp time) noexcept { return IsFinite(time); }
bool IsFiniteInterval(const Interval& /*interval*/) noexcept { return true; }

Timestamp ToZone(Text zone, TimestampTz time) { return Compiled<TimeZone>(zone).ToLocal(time); }
TimestampTz FromZone(Text zone, Timestamp local) {
  return Compiled<TimeZone>(zone).FromLocal(local);
}

Interval WholeSecondsEast(const Interval& offset) {
  if (offset.months != 0 || offset.days != 0) {
    std::string text;
    AppendInterval(offset, text);
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("interval time zone \"{}\" must not include months or days", text));
  }
  return {.micros = offset.micros - offset.micros % kMicrosPerSecond};
}

Timestamp ToOffset(const Interval& offset, TimestampTz time) {
  return Add(Timestamp{time.micros}, WholeSecondsEast(offset));
}

TimestampTz FromOffset(const Interval& offset, Timestamp local) {
  return {Subtract(local, WholeSecondsEast(offset)).micros};
}

// One side of OVERLAPS. It has a start unless both of its bounds are NULL.
template <typename T>
struct Period {
  Period(std::optional<T> first, std::optional<T> second) : start(first), end(second) {
    if (!start || (end && *end < *start)) std::swap(start, end);
  }
  Period(std::optional<T> first, std::optional<Interval> length)
      : Period(first, first && length ? std::optional(Add(*first, *length)) : std::nullopt) {}

  std::optional<T> start;
  std::optional<T> end;
};

template <typename T, typename LeftEnd, typename RightEnd>
std::optional<bool> Overlaps(std::optional<T> left_start, std::optional<LeftEnd> left_end,
                             std::optional<T> right_start, std::optional<RightEnd> right_end) {
  Period<T> first(left_start, left_end);
  Period<T> second(right_start, right_end);
  if (!first.start || !second.start) return std::nullopt;
  if (second.start < first.start) std::swap(first, second);
  if (first.end && second.start < first.end && first.start != second.start) return true;
  if (!first.end || !second.end) return std::nullopt;
  return first.start == second.start;
}

template <typename T>
void RegisterOverlaps(FunctionRegistry& registry, TypeId type) {
  constexpr TypeId kLength = TypeId::kInterval;
  constexpr TypeId kBool = TypeId::kBool;
  registry.AddAs<Overlaps<T, T, T>>("overlaps", {type, type, type, type}, kBool);
  registry.AddAs<Overlaps<T, T, Interval>>("overlaps", {type, type, type, kLength}, kBool);
  registry.AddAs<Overlaps<T, Interval, T>>("overlaps", {type, kLength, type, type}, kBool);
  registry.AddAs<Overlaps<T, Interval, Interval>>("overlaps", {type, kLength, type, kLength},
                                                  kBool);
}

void RegisterConstructors(FunctionRegistry& registry) {
  registry.Add<MakeDate>("make_date").Names({"year", "month", "day"});
  registry.Add<MakeTime>("make_time").Names({"hour", "min", "sec"});
  registry.Add<MakeTimestamp>("make_timestamp")
      .Names({"year", "month", "mday", "hour", "min", "sec"});
  registry.Add<MakeMoment>("make_timestamptz")
      .Names({"year", "month", "mday", "hour", "min", "sec"});
  registry.Add<MakeTimestampInZone>("make_timestamptz")
      .Names({"year", "month", "mday", "hour", "min", "sec", "timezone"});
  registry.Add<MakeInterval>("make_interval")
      .Names({"years", "months", "weeks", "days", "hours", "mins", "secs"})
      .Defaults({"0", "0", "0", "0", "0", "0", "0"});
  registry.Add<FromUnixSeconds>("to_timestamp");
}

}  // namespace

void RegisterDateFunctions(FunctionRegistry& registry) {
  RegisterConstructors(registry);
  registry.Add<Age>("age");
  registry.Add<AgeToday>("age", Volatility::kStable);
  registry.Add<AgeOfMoments>("age");
  registry.Add<AgeOfMomentToday>("age", Volatility::kStable);
  for (const TypeId time : {TypeId::kTimestamp, TypeId::kTimestampTz}) {
    registry.AddAs<Bin>("date_bin", {TypeId::kInterval, time, time}, time);
    registry.AddAs<IsFiniteTimestamp>("isfinite", {time}, TypeId::kBool);
    RegisterOverlaps<Timestamp>(registry, time);
  }
  RegisterOverlaps<Time>(registry, TypeId::kTime);
  registry.Add<IsFiniteDate>("isfinite");
  registry.Add<IsFiniteInterval>("isfinite");
  registry.Add<JustifyHours>("justify_hours");
  registry.Add<JustifyDays>("justify_days");
  registry.Add<JustifyInterval>("justify_interval");
  registry.Add<ToZone>("timezone");
  registry.Add<FromZone>("timezone");
  registry.Add<ToOffset>("timezone");
  registry.Add<FromOffset>("timezone");
}

}  // namespace freshet
