// The times of sessions as plain integers, for views and one-shot queries alike.
#pragma once

#include <cstdint>
#include <span>

#include "sql/types/column.h"
#include "sql/types/datetime.h"

namespace freshet {

// Stands for NULL. Like each of the infinities, it has a session to itself.
inline constexpr int64_t kNullSessionTime = INT64_MIN + 1;

inline int64_t SessionTimeAt(const Column& times, size_t row) {
  return times.IsNull(row) ? kNullSessionTime : times.values<int64_t>()[row];
}

// Of a session whose last row has that time.
inline int64_t SessionEnd(int64_t time, int64_t gap) {
  if (!IsTimestampInRange(time)) return time;
  int64_t end = 0;
  const bool overflows = __builtin_add_overflow(time, gap, &end);
  return overflows || !IsTimestampInRange(end) ? kTimestampInfinity.micros : end;
}

inline void AppendSessionTime(int64_t time, ColumnBuilder& out) {
  if (time == kNullSessionTime) {
    out.AppendNull();
  } else {
    out.Append(time);
  }
}

}  // namespace freshet
