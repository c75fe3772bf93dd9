// The text of a time is read in timestamp_parsing.cc, and printed in datetime_printing.cc.
#include "sql/types/time_of_day.h"

namespace freshet {
namespace {

Time Shift(Time time, int64_t micros) { return {MicrosOfDay({time.micros + micros})}; }

}  // namespace

Time Add(Time time, const Interval& interval) {
  return Shift(time, interval.micros % kMicrosPerDay);
}

Time Subtract(Time time, const Interval& interval) {
  return Shift(time, -(interval.micros % kMicrosPerDay));
}

Interval Subtract(Time left, Time right) { return {.micros = left.micros - right.micros}; }

Timestamp Add(Date date, Time time) {
  return Add(DateToTimestamp(date), Interval{.micros = time.micros});
}

Time FitToModifier(Time time, int32_t modifier) {
  return {FitToModifier(Timestamp{time.micros}, modifier).micros};
}

}  // namespace freshet
