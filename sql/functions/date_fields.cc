// extract, date_part and date_trunc.

#include <array>
#include <cmath>
#include <limits>

#include "sql/functions/ascii.h"
#include "sql/functions/calendar.h"
#include "sql/functions/compiled.h"
#include "sql/functions/date_unit.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/session_zone.h"
#include "sql/types/time_zone.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

using Text = std::string_view;

constexpr int64_t kSecondsPerDay = kMicrosPerDay / kMicrosPerSecond;
constexpr int64_t kSecondsPerYear = kSecondsPerDay * 1461 / 4;
constexpr int32_t kMonthsPerQuarter = 3;

// Of a unit up to a day.
int64_t MicrosIn(DateUnit unit) {
  constexpr std::array<int64_t, 6> kMicros = {
      1, 1000, kMicrosPerSecond, kMicrosPerMinute, kMicrosPerHour, kMicrosPerDay};
  return kMicros[static_cast<size_t>(unit)];
}

// Of a unit from a month to a millennium.
int32_t MonthsIn(DateUnit unit) {
  constexpr std::array<int32_t, 6> kMonths = {1, 3, 12, 120, 1200, 12'000};
  return kMonths[static_cast<size_t>(unit) - static_cast<size_t>(DateUnit::kMonth)];
}

int32_t YearsIn(DateUnit unit) { return MonthsIn(unit) / kMonthsPerYear; }

// Of a unit from a day up, other than the time zone.
int64_t CalendarField(DateUnit unit, int32_t days) {
  switch (unit) {
    case DateUnit::kDay:
      return CivilFromDays(days).day;
    case DateUnit::kWeek:
      return IsoWeek(days);
    case DateUnit::kMonth:
    case DateUnit::kQuarter:
      return (CivilFromDays(days).month - 1) / MonthsIn(unit) + 1;
    case DateUnit::kDecade:
      return FloorDivide(CivilFromDays(days).year, YearsIn(unit));
    case DateUnit::kYear:
    case DateUnit::kCentury:
    case DateUnit::kMillennium:
      return SkipZero(FloorDivide(CivilFromDays(days).year - 1, YearsIn(unit)) + 1);
    case DateUnit::kDayOfWeek:
      return (DaysSinceMonday(days) + 1) % 7;
    case DateUnit::kIsoDayOfWeek:
      return DaysSinceMonday(days) + 1;
    case DateUnit::kDayOfYear:
      return DayOfYear(days);
    case DateUnit::kIsoYear:
      return SkipZero(IsoYear(days));
    case DateUnit::kJulian:
      return days + kJulianDayOfEpoch;
    case DateUnit::kEpoch:
      return days * kSecondsPerDay - kUnixEpochMicros / kMicrosPerSecond;
    default:
      FRESHET_FAIL("unit {} is not of the calendar", static_cast<int>(unit));
  }
}

// Of a unit up to an hour. Seconds and what is finer include the fraction.
Numeric ClockField(DateUnit unit, int64_t micros) {
  if (unit == DateUnit::kHour) return Numeric::FromInt64(micros / kMicrosPerHour);
  if (unit == DateUnit::kMinute)
    return Numeric::FromInt64(micros % kMicrosPerHour / kMicrosPerMinute);
  return Numeric::Small(micros % kMicrosPerMinute, 3 * static_cast<int32_t>(unit));
}

// A field that only grows with time is infinite too, and one that cycles is NULL.
std::optional<Numeric> FieldOfInfinity(DateUnit unit, bool is_negative) {
  const bool grows =
      (unit >= DateUnit::kYear && unit <= DateUnit::kMillennium) || unit >= DateUnit::kIsoYear;
  if (!grows) return std::nullopt;
  return Numeric::Infinity(is_negative);
}

std::optional<Numeric> ExtractFromDate(Text name, Date date) {
  const DateUnit unit = ParseDateUnit(name, TypeId::kDate);
  if (unit < DateUnit::kDay || unit == DateUnit::kTimeZone)
    ThrowUnsupportedUnit(name, TypeId::kDate);
  if (!IsFinite(date)) return FieldOfInfinity(unit, date.days < 0);
  return Numeric::FromInt64(CalendarField(unit, date.days));
}

// `name` is timezone, timezone_hour or timezone_minute, of which ten letters count.
int32_t OffsetField(Text name, int32_t offset_seconds) {
  constexpr size_t kInitial = Text("timezone_").size();
  if (name.size() <= kInitial) return offset_seconds;
  return ToAsciiLower(name[kInitial]) == 'h' ? offset_seconds / 3600 : offset_seconds / 60 % 60;
}

Timestamp OnTheClock(TypeId type, Timestamp time) {
  return type == TypeId::kTimestampTz ? ToSessionTime({time.micros}) : time;
}

std::optional<Numeric> TimestampField(DateUnit unit, Text name, TypeId type, Timestamp time,
                                      Arena& arena) {
  if (!IsFinite(time)) return FieldOfInfinity(unit, time.micros < 0);
  if (unit == DateUnit::kEpoch) return Numeric::Small(Int128{time.micros} - kUnixEpochMicros, 6);
  if (unit == DateUnit::kTimeZone) {
    if (type != TypeId::kTimestampTz) ThrowUnsupportedUnit(name, type);
    return Numeric::FromInt64(OffsetField(name, SessionOffsetSeconds({time.micros})));
  }
  time = OnTheClock(type, time);
  if (unit < DateUnit::kDay) return ClockField(unit, MicrosOfDay(time));
  const Numeric field = Numeric::FromInt64(CalendarField(unit, TimestampToDate(time).days));
  if (unit != DateUnit::kJulian) return field;
  const Numeric day = Numeric::FromInt64(kMicrosPerDay);
  return Add(field, Divide(Numeric::FromInt64(MicrosOfDay(time)), day, arena), arena);
}

template <TypeId kType>
std::optional<Numeric> ExtractFromTimestamp(Text name, Timestamp time, Arena& arena) {
  return TimestampField(ParseDateUnit(name, kType), name, kType, time, arena);
}

// The seconds in an interval's years, its other months and its days.
std::array<int64_t, 3> CalendarSeconds(const Interval& interval) {
  return {kSecondsPerYear * (interval.months / kMonthsPerYear),
          kSecondsPerDay * kDaysPerMonth * (interval.months % kMonthsPerYear),
          kSecondsPerDay * interval.days};
}

Numeric IntervalFieldOf(DateUnit unit, Text name, const Interval& interval) {
  const int32_t month = interval.months % kMonthsPerYear;
  if (unit < DateUnit::kDay) return ClockField(unit, interval.micros);
  if (unit == DateUnit::kDay) return Numeric::FromInt64(interval.days);
  if (unit == DateUnit::kMonth) return Numeric::FromInt64(month);
  if (unit == DateUnit::kQuarter) return Numeric::FromInt64(month / kMonthsPerQuarter + 1);
  if (unit >= DateUnit::kYear && unit <= DateUnit::kMillennium)
    return Numeric::FromInt64(interval.months / MonthsIn(unit));
  if (unit != DateUnit::kEpoch) ThrowUnsupportedUnit(name, TypeId::kInterval);
  Int128 micros = interval.micros;
  for (const int64_t seconds : CalendarSeconds(interval))
    micros += Int128{seconds} * kMicrosPerSecond;
  return Numeric::Small(micros, 6);
}

Numeric ExtractFromInterval(Text name, const Interval& interval) {
  return IntervalFieldOf(ParseDateUnit(name, TypeId::kInterval), name, interval);
}

Numeric ExtractFromTime(Text name, Time time) {
  const DateUnit unit = ParseDateUnit(name, TypeId::kTime);
  if (unit == DateUnit::kEpoch) return Numeric::Small(time.micros, 6);
  if (unit >= DateUnit::kDay) ThrowUnsupportedUnit(name, TypeId::kTime);
  return ClockField(unit, time.micros);
}

// date_part's last bit depends on the order of its float operations, which is PostgreSQL's here.
double FieldToDouble(DateUnit unit, const Numeric& field) {
  if (field.is_infinite()) return field.sign() * std::numeric_limits<double>::infinity();
  const auto divisor = static_cast<double>(kPowersOfTen[field.scale]);
  if (unit > DateUnit::kSecond) return static_cast<double>(field.coefficient()) / divisor;
  const auto micros = static_cast<int64_t>(field.coefficient());
  const int64_t fraction = micros % kMicrosPerSecond;
  return static_cast<double>(micros - fraction) / divisor + static_cast<double>(fraction) / divisor;
}

template <TypeId kType>
std::optional<double> PartOfTimestamp(Text name, Timestamp time, Arena& arena) {
  const DateUnit unit = ParseDateUnit(name, kType);
  if (unit == DateUnit::kJulian && IsFinite(time)) {
    time = OnTheClock(kType, time);
    const double seconds = FieldToDouble(DateUnit::kSecond, Numeric::Small(MicrosOfDay(time), 6));
    const int64_t day = CalendarField(unit, TimestampToDate(time).days);
    return static_cast<double>(day) + seconds / kSecondsPerDay;
  }
  const std::optional<Numeric> field = TimestampField(unit, name, kType, time, arena);
  if (!field) return std::nullopt;
  return FieldToDouble(unit, *field);
}

std::optional<double> PartOfDate(Text name, Date date, Arena& arena) {
  return PartOfTimestamp<TypeId::kTimestamp>(name, DateToTimestamp(date), arena);
}

double PartOfTime(Text name, Time time) {
  return FieldToDouble(ParseDateUnit(name, TypeId::kTime), ExtractFromTime(name, time));
}

double PartOfInterval(Text name, const Interval& interval) {
  const DateUnit unit = ParseDateUnit(name, TypeId::kInterval);
  if (unit != DateUnit::kEpoch) return FieldToDouble(unit, IntervalFieldOf(unit, name, interval));
  double total = static_cast<double>(interval.micros) / kMicrosPerSecond;
  for (const int64_t seconds : CalendarSeconds(interval)) total += static_cast<double>(seconds);
  return total;
}

DateUnit ParseTruncationUnit(Text name, TypeId type) {
  const DateUnit unit = ParseDateUnit(name, type);
  if (unit == DateUnit::kTimeZone) ThrowUnsupportedUnit(name, type);
  if (unit > DateUnit::kTimeZone) ThrowUnknownUnit(name, type);
  return unit;
}

// Of a unit from a week to a millennium.
int64_t FirstDayOf(DateUnit unit, int32_t days) {
  if (unit == DateUnit::kWeek) return days - DaysSinceMonday(days);
  const CivilDate date = CivilFromDays(days);
  if (unit < DateUnit::kYear)
    return DaysFromCivil({date.year, date.month - (date.month - 1) % MonthsIn(unit), 1});
  const int32_t first_year = unit == DateUnit::kDecade ? 0 : 1;  // A century starts with 2001.
  const int32_t periods = FloorDivide(date.year - first_year, YearsIn(unit));
  return DaysFromCivil({first_year + periods * YearsIn(unit), 1, 1});
}

template <TypeId kType>
Timestamp TruncateTimestamp(Text name, Timestamp time) {
  if (!IsFinite(time)) return time;
  const DateUnit unit = ParseTruncationUnit(name, kType);
  if (unit <= DateUnit::kDay) return {time.micros - MicrosOfDay(time) % MicrosIn(unit)};
  return TimestampAt(FirstDayOf(unit, TimestampToDate(time).days), 0);
}

// Within a day the offset stays as it is, so that an hour that the clocks repeat is two hours.
TimestampTz TruncateIn(const TimeZone& zone, Text name, TimestampTz time) {
  const Timestamp local = zone.ToLocal(time);
  const Timestamp start = TruncateTimestamp<TypeId::kTimestampTz>(name, local);
  if (ParseDateUnit(name, TypeId::kTimestampTz) >= DateUnit::kDay) return zone.FromLocal(start);
  return {time.micros - (local.micros - start.micros)};
}

TimestampTz TruncateInZone(Text name, TimestampTz time, Text zone_name) {
  if (!IsFinite(Timestamp{time.micros})) return time;
  return TruncateIn(Compiled<TimeZone>(zone_name), name, time);
}

TimestampTz TruncateMoment(Text name, TimestampTz time) {
  const TimeZone* zone = SessionZone();
  if (zone != nullptr && IsFinite(Timestamp{time.micros})) return TruncateIn(*zone, name, time);
  return {TruncateTimestamp<TypeId::kTimestampTz>(name, {time.micros}).micros};
}

Interval TruncateInterval(Text name, const Interval& interval) {
  const DateUnit unit = ParseTruncationUnit(name, TypeId::kInterval);
  if (unit == DateUnit::kWeek) ThrowUnsupportedUnit(name, TypeId::kInterval);
  if (unit > DateUnit::kWeek) return {0, 0, interval.months - interval.months % MonthsIn(unit)};
  if (unit == DateUnit::kDay) return {0, interval.days, interval.months};
  return {interval.micros - interval.micros % MicrosIn(unit), interval.days, interval.months};
}

template <TypeId kType>
void RegisterForTimestamp(FunctionRegistry& registry) {
  registry.AddAs<ExtractFromTimestamp<kType>>("extract", {TypeId::kText, kType}, TypeId::kNumeric);
  registry.AddAs<PartOfTimestamp<kType>>("date_part", {TypeId::kText, kType}, TypeId::kFloat64);
}

}  // namespace

void RegisterDateFields(FunctionRegistry& registry) {
  RegisterForTimestamp<TypeId::kTimestamp>(registry);
  RegisterForTimestamp<TypeId::kTimestampTz>(registry);
  registry.Add<ExtractFromDate>("extract");
  registry.Add<ExtractFromInterval>("extract");
  registry.Add<ExtractFromTime>("extract");
  registry.Add<PartOfTime>("date_part");
  registry.Add<PartOfDate>("date_part");
  registry.Add<PartOfInterval>("date_part");
  registry.Add<TruncateTimestamp<TypeId::kTimestamp>>("date_trunc");
  registry.Add<TruncateMoment>("date_trunc");
  registry.Add<TruncateInZone>("date_trunc");
  registry.Add<TruncateInterval>("date_trunc");
}

}  // namespace freshet
