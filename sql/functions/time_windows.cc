// The arithmetic of windows in time, and the values that a job stamps on its rows.
//
// Lengths are in microseconds. A grid has a line at `origin` and one every `step`. Infinite times
// stay as they are, and one that leaves the range becomes infinite. All but wall_clock keep the
// order of times, which lets sql/optimizer/time_columns.cc follow a watermark through them.
#include <algorithm>
#include <atomic>

#include "sql/functions/compiled.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/time_zone.h"

namespace freshet {
namespace {

// No zone has changed its clocks by more than this, nor twice within twice as long.
constexpr int64_t kGreatestClockChange = 25 * kMicrosPerHour;

Timestamp ShiftTime(Timestamp time, int64_t micros) noexcept {
  if (!IsFinite(time)) return time;
  int64_t sum = 0;
  if (!__builtin_add_overflow(time.micros, micros, &sum) && IsTimestampInRange(sum)) return {sum};
  return micros < 0 ? kTimestampMinusInfinity : kTimestampInfinity;
}

// The first line after `time`. `origin` is less than a step from 0.
Timestamp WindowEnd(Timestamp time, int64_t step, int64_t origin) noexcept {
  if (step <= 0 || !IsFinite(time)) return time;
  int64_t since_line = time.micros % step - origin;
  while (since_line < 0) since_line += step;
  return ShiftTime(time, step - (since_line >= step ? since_line - step : since_line));
}

Timestamp LastWindowEnd(Timestamp time, int64_t shift, int64_t step, int64_t origin) noexcept {
  return WindowEnd(ShiftTime(time, shift), step, origin);
}

Timestamp WindowStart(Timestamp end, int64_t size) noexcept { return ShiftTime(end, -size); }

// The last line before `end`.
Timestamp PeriodStart(Timestamp end, int64_t step, int64_t origin) noexcept {
  return LastWindowEnd(end, -step - 1, step, origin);
}

Timestamp WindowTime(Timestamp end) noexcept { return ShiftTime(end, -kMicrosPerSecond / 1000); }

// What a zone's clock does between two instants. Offsets are in microseconds.
struct ClockChange {
  ClockChange(const TimeZone& zone, int64_t from, int64_t to) : at(to) {
    const auto offset = [&](int64_t time) { return zone.OffsetSeconds({time}) * kMicrosPerSecond; };
    before = offset(from);
    after = offset(to);
    if (before == after) return;
    int64_t low = from / kMicrosPerSecond - 1;
    int64_t high = to / kMicrosPerSecond + 1;
    while (high - low > 1) {
      const int64_t middle = low + (high - low) / 2;
      (offset(middle * kMicrosPerSecond) == before ? low : high) = middle;
    }
    at = high * kMicrosPerSecond;
  }

  int64_t at;
  int64_t before = 0;
  int64_t after = 0;
};

Timestamp WallClock(TimestampTz time, std::string_view zone) {
  return Compiled<TimeZone>(zone).ToLocal(time);
}

// The least that the zone's clock will show from `time` on.
Timestamp WallClockFloor(TimestampTz time, std::string_view zone) {
  if (!IsFinite(Timestamp{time.micros})) return {time.micros};
  const ClockChange change(Compiled<TimeZone>(zone), time.micros,
                           time.micros + kGreatestClockChange);
  return {std::min(time.micros + change.before, change.at + change.after)};
}

// The first instant from which the zone's clock never again shows less than `local`.
TimestampTz WallClockInstant(Timestamp local, std::string_view zone) {
  if (!IsFinite(local)) return {local.micros};
  const ClockChange change(Compiled<TimeZone>(zone), local.micros - kGreatestClockChange,
                           local.micros + kGreatestClockChange);
  if (local.micros <= change.at + std::min(change.before, change.after))
    return {local.micros - change.before};
  return {std::max(change.at, local.micros - change.after)};
}

// A view has stamps in place of these two (sql/optimizer/stamps.h).
TimestampTz ProcessingTime(const KernelCall& call) noexcept {
  return {call.transaction_start.micros - call.transaction_start.micros % 1000};
}

int64_t NextArrival() noexcept {
  static std::atomic<int64_t> next = 0;
  return next.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace

void RegisterTimeWindows(FunctionRegistry& registry) {
  constexpr TypeId kLength = TypeId::kInt64;
  for (const TypeId time : {TypeId::kTimestamp, TypeId::kTimestampTz}) {
    registry.AddAs<ShiftTime>("shift_time", {time, kLength}, time).Internal();
    registry.AddAs<WindowEnd>("window_end", {time, kLength, kLength}, time).Internal();
    registry.AddAs<LastWindowEnd>("last_window_end", {time, kLength, kLength, kLength}, time)
        .Internal();
    registry.AddAs<WindowStart>("window_start", {time, kLength}, time).Internal();
    registry.AddAs<PeriodStart>("period_start", {time, kLength, kLength}, time).Internal();
    registry.AddAs<WindowTime>("window_time", {time}, time).Internal();
  }
  registry.Add<WallClock>("wall_clock").Internal();
  registry.Add<WallClockFloor>("wall_clock_floor").Internal();
  registry.Add<WallClockInstant>("wall_clock_instant").Internal();
  registry.Add<ProcessingTime>("proctime", Volatility::kStable);
  for (const std::string_view name : {"arrival", "arrival_if_known"})
    registry.Add<NextArrival>(name, Volatility::kVolatile).Internal();
}

}  // namespace freshet
