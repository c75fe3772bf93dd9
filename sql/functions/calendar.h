// Weeks and years, for the functions of dates. Days count from the epoch, and the year 0 is 1 BC.
#pragma once

#include <cstdint>

#include "sql/functions/errors.h"
#include "sql/types/datetime.h"
#include "sql/types/numeric.h"

namespace freshet {

inline constexpr int64_t kJulianDayOfEpoch = 2'451'545;
inline constexpr int32_t kDaysPerWeek = 7;
inline constexpr int32_t kMaxOffsetHours = 15;  // Of a zone that is given as a number.

inline int32_t DaysSinceMonday(int64_t days) {
  constexpr int32_t kSaturday = 5;  // As the epoch is.
  return static_cast<int32_t>(days % kDaysPerWeek + kDaysPerWeek + kSaturday) % kDaysPerWeek;
}

inline int64_t DayOfYear(int32_t days) {
  return days - DaysFromCivil({CivilFromDays(days).year, 1, 1}) + 1;
}

// An ISO week belongs to the year that its Thursday is in.
inline int32_t ThursdayOfWeek(int32_t days) { return days - DaysSinceMonday(days) + 3; }
inline int32_t IsoYear(int32_t days) { return CivilFromDays(ThursdayOfWeek(days)).year; }
inline int64_t IsoWeek(int32_t days) {
  return (DayOfYear(ThursdayOfWeek(days)) - 1) / kDaysPerWeek + 1;
}

inline int64_t FirstDayOfIsoYear(int32_t year) {
  const int64_t in_first_week = DaysFromCivil({year, 1, 4});
  return in_first_week - DaysSinceMonday(in_first_week);
}

// Years, centuries and millennia count ..., -2, -1, 1, 2, ...
inline int32_t SkipZero(int32_t ordinal) { return ordinal > 0 ? ordinal : ordinal - 1; }

inline bool IsValidDate(CivilDate date) {
  return date.month >= 1 && date.month <= kMonthsPerYear && date.day >= 1 &&
         date.day <= DaysInMonth(date.year, date.month);
}

// So long after the start of a day.
inline Timestamp TimestampAt(int64_t days, Int128 micros) {
  const Int128 total = Int128{days} * kMicrosPerDay + micros;
  const auto narrow = static_cast<int64_t>(total);
  if (narrow != total || !IsTimestampInRange(narrow)) ThrowTimestampOutOfRange();
  return {narrow};
}

}  // namespace freshet
