// The units that extract, date_part and date_trunc take by name.
#pragma once

#include <cstdint>
#include <string_view>

#include "sql/types/type.h"

namespace freshet {

// Lengths of time come first, in rising order.
enum class DateUnit : uint8_t {
  kMicrosecond,
  kMillisecond,
  kSecond,
  kMinute,
  kHour,
  kDay,
  kWeek,
  kMonth,
  kQuarter,
  kYear,
  kDecade,
  kCentury,
  kMillennium,
  kTimeZone,  // Also its hours and its minutes: in UTC, all are 0.
  kDayOfWeek,
  kIsoDayOfWeek,
  kDayOfYear,
  kIsoYear,
  kJulian,
  kEpoch,
};

// `type` is that of the value whose unit it is, for the error.
DateUnit ParseDateUnit(std::string_view name, TypeId type);

[[noreturn]] void ThrowUnknownUnit(std::string_view name, TypeId type);
[[noreturn]] void ThrowUnsupportedUnit(std::string_view name, TypeId type);

}  // namespace freshet
