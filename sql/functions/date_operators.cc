// The arithmetic of dates, times and intervals.

#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/session_zone.h"
#include "sql/types/time_of_day.h"

namespace freshet {
namespace {

Date DatePlusDays(Date date, int32_t days) { return AddDays(date, days); }
Date DaysPlusDate(int32_t days, Date date) { return AddDays(date, days); }
Date DateMinusDays(Date date, int32_t days) { return AddDays(date, -int64_t{days}); }
int32_t DaysBetween(Date left, Date right) { return Subtract(left, right); }

Timestamp DatePlusInterval(Date date, const Interval& interval) {
  return Add(DateToTimestamp(date), interval);
}
Timestamp IntervalPlusDate(const Interval& interval, Date date) {
  return Add(DateToTimestamp(date), interval);
}
Timestamp DateMinusInterval(Date date, const Interval& interval) {
  return Subtract(DateToTimestamp(date), interval);
}

Timestamp TimePlusInterval(Timestamp time, const Interval& interval) { return Add(time, interval); }
Timestamp IntervalPlusTime(const Interval& interval, Timestamp time) { return Add(time, interval); }
Timestamp TimeMinusInterval(Timestamp time, const Interval& interval) {
  return Subtract(time, interval);
}
Interval TimeBetween(Timestamp left, Timestamp right) { return Subtract(left, right); }

TimestampTz IntervalPlusMoment(const Interval& interval, TimestampTz time) {
  return AddInSessionZone(time, interval);
}
TimestampTz MomentMinusInterval(TimestampTz time, const Interval& interval) {
  if (SessionZone() == nullptr) return {Subtract(Timestamp{time.micros}, interval).micros};
  return AddInSessionZone(time, Negate(interval));
}

Time ClockPlusInterval(Time time, const Interval& interval) noexcept { return Add(time, interval); }
Time IntervalPlusClock(const Interval& interval, Time time) noexcept { return Add(time, interval); }
Time ClockMinusInterval(Time time, const Interval& interval) noexcept {
  return Subtract(time, interval);
}
Interval ClocksBetween(Time left, Time right) noexcept { return Subtract(left, right); }
Timestamp DatePlusClock(Date date, Time time) { return Add(date, time); }
Timestamp ClockPlusDate(Time time, Date date) { return Add(date, time); }

Interval AddIntervals(const Interval& left, const Interval& right) { return Add(left, right); }
Interval SubtractIntervals(const Interval& left, const Interval& right) {
  return Subtract(left, right);
}
Interval NegateInterval(const Interval& interval) { return Negate(interval); }
Interval IntervalTimes(const Interval& interval, double factor) {
  return Multiply(interval, factor);
}
Interval TimesInterval(double factor, const Interval& interval) {
  return Multiply(interval, factor);
}
Interval DivideInterval(const Interval& interval, double divisor) {
  return Divide(interval, divisor);
}

}  // namespace

void RegisterDateOperators(FunctionRegistry& registry) {
  registry.Add<DatePlusDays>("+");
  registry.Add<DaysPlusDate>("+");
  registry.Add<DateMinusDays>("-");
  registry.Add<DaysBetween>("-");
  registry.Add<DatePlusInterval>("+");
  registry.Add<IntervalPlusDate>("+");
  registry.Add<DateMinusInterval>("-");
  registry.Add<TimePlusInterval>("+");
  registry.Add<IntervalPlusTime>("+");
  registry.Add<TimeMinusInterval>("-");
  registry.Add<AddInSessionZone>("+");
  registry.Add<IntervalPlusMoment>("+");
  registry.Add<MomentMinusInterval>("-");
  for (const TypeId time : {TypeId::kTimestamp, TypeId::kTimestampTz})
    registry.AddAs<TimeBetween>("-", {time, time}, TypeId::kInterval);
  registry.Add<ClockPlusInterval>("+");
  registry.Add<IntervalPlusClock>("+");
  registry.Add<ClockMinusInterval>("-");
  registry.Add<ClocksBetween>("-");
  registry.Add<DatePlusClock>("+");
  registry.Add<ClockPlusDate>("+");
  registry.Add<AddIntervals>("+");
  registry.Add<SubtractIntervals>("-");
  registry.Add<NegateInterval>("-");
  registry.Add<IntervalTimes>("*");
  registry.Add<TimesInterval>("*");
  registry.Add<DivideInterval>("/");
}

}  // namespace freshet
