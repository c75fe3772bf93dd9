// The time zone in which a timestamptz is read, printed and taken apart. It belongs to the thread,
// since values are printed deep inside arrays, JSON and messages. It is UTC unless the thread is
// running a session's statement, so a view's answer depends on no session.
#pragma once

#include <cstdint>
#include <memory>

#include "sql/types/datetime.h"
#include "sql/types/time_zone.h"

namespace freshet {

using ZonePtr = std::shared_ptr<const TimeZone>;  // Null for UTC.

class ZoneScope {
 public:
  ZoneScope();  // UTC, for what is stored or shared with the dataflow.
  explicit ZoneScope(
      const ZonePtr& zone);  // It follows later changes of `zone`, which outlives it.
  explicit ZoneScope(ZonePtr&&) = delete;
  ZoneScope(const ZoneScope&) = delete;
  ZoneScope& operator=(const ZoneScope&) = delete;
  ~ZoneScope();

 private:
  const ZonePtr* outer_;
};

bool InSessionScope();          // Whether the innermost ZoneScope is a session's.
const TimeZone* SessionZone();  // Null for UTC.

int32_t SessionOffsetSeconds(TimestampTz time);
Timestamp ToSessionTime(TimestampTz time);
TimestampTz FromSessionTime(Timestamp local);

// Months and days count on the calendar, so a day can have 23 or 25 hours.
TimestampTz AddInSessionZone(TimestampTz time, const Interval& interval);

}  // namespace freshet
