// The units and fields of time that Flink's functions take. A call has one as a constant.
#pragma once

#include <cstdint>

namespace freshet {

// The numbers are stored: add, never renumber.
enum class FlinkTimeUnit : int32_t {
  kMillennium = 0,
  kCentury = 1,
  kDecade = 2,
  kYear = 3,
  kQuarter = 4,
  kMonth = 5,
  kWeek = 6,
  kDay = 7,
  kHour = 8,
  kMinute = 9,
  kSecond = 10,
  kMillisecond = 11,
  kMicrosecond = 12,

  // Only EXTRACT takes these.
  kNanosecond = 13,
  kEpoch = 14,
  kDayOfWeek = 15,
  kIsoDayOfWeek = 16,
  kDayOfYear = 17,
  kIsoYear = 18,
};

}  // namespace freshet
