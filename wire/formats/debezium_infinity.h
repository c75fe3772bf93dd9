// The numbers that Debezium sends for PostgreSQL's infinite dates and timestamps, in any encoding.
// They differ between its versions, and between a snapshot and the stream.
#pragma once

#include <cstdint>
#include <optional>

#include "sql/types/datetime.h"

namespace freshet {

// All are far outside the range of dates. Those of a snapshot come from the JDBC driver's
// infinities, whose day depends on the connector's time zone, and have overflowed 32 bits.
inline std::optional<Date> DebeziumInfiniteDate(int64_t days) {
  constexpr int64_t kStreamed = 2'146'033'979;
  constexpr int64_t kStreamedByOlder = -2'147'472'692;
  constexpr int64_t kStreamedMinus = -2'147'472'691;
  constexpr int64_t kInSnapshot = -622'191'234;
  constexpr int64_t kInSnapshotMinus = -625'821'272;
  if (days == kStreamed || days == kStreamedByOlder || days == kInSnapshot ||
      days == kInSnapshot + 1)
    return kDateInfinity;
  if (days == kStreamedMinus || days == kInSnapshotMinus || days == kInSnapshotMinus + 1)
    return kDateMinusInfinity;
  return std::nullopt;
}

// The driver's infinities lie near the ends of a bigint, and are sent whatever the unit. In
// nanoseconds that is the year 2262, so there the margin is narrow. Older versions take them for
// microseconds, and so divide them for a column of milliseconds.
inline std::optional<Timestamp> DebeziumInfiniteTimestamp(int64_t ticks, int64_t tick_nanos) {
  constexpr int64_t kNanosPerMilli = 1'000'000;
  constexpr int64_t kDivided = 9'223'372'036'825'200;
  constexpr int64_t kDividedMinus = -9'223'372'036'832'400;
  const int64_t limit = tick_nanos == 1 ? 9'223'372'036'000'000'000 : 9'200'000'000'000'000'000;
  const bool in_millis = tick_nanos == kNanosPerMilli;
  if (ticks > limit || (in_millis && ticks == kDivided)) return kTimestampInfinity;
  if (ticks < -limit || (in_millis && ticks == kDividedMinus)) return kTimestampMinusInfinity;
  return std::nullopt;
}

}  // namespace freshet
