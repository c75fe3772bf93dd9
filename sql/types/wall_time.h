// A clock's time of day as a SQL value.
#pragma once

#include <chrono>

#include "sql/types/datetime.h"
#include "storage/runtime/clock.h"

namespace freshet {

inline TimestampTz WallTime(const Clock& clock) {
  const auto since_1970 =
      std::chrono::floor<std::chrono::microseconds>(clock.Wall().time_since_epoch());
  return {since_1970.count() + kUnixEpochMicros};
}

}  // namespace freshet
