// The arithmetic and text of `time`. The struct is in datetime.h.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sql/types/datetime.h"

namespace freshet {

// Wraps around midnight, and ignores the interval's days and months.
Time Add(Time time, const Interval& interval);
Time Subtract(Time time, const Interval& interval);
Interval Subtract(Time left, Time right);
Timestamp Add(Date date, Time time);

// Rounds to time(p). A modifier of -1 changes nothing.
Time FitToModifier(Time time, int32_t modifier);

Time ParseTime(std::string_view text);  // A date or zone beside the time is checked and dropped.
void AppendTime(Time time, std::string& out);

}  // namespace freshet
