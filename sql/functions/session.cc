// Functions that describe the server, the session and the transaction.

#include <fmt/core.h>

#include "sql/functions/calendar.h"
#include "sql/functions/date_pattern.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/session_zone.h"
#include "sql/types/wall_time.h"

namespace freshet {
namespace {

TimestampTz Now(const KernelCall& call) noexcept { return call.transaction_start; }
Timestamp LocalNow(const KernelCall& call) noexcept {
  return ToSessionTime(call.transaction_start);
}
Date Today(const KernelCall& call) noexcept { return TimestampToDate(LocalNow(call)); }
Time LocalTime(const KernelCall& call) noexcept { return {MicrosOfDay(LocalNow(call))}; }

TimestampTz ClockNow() noexcept { return WallTime(SystemClock()); }

// As in "Thu Jan 02 03:04:05.678901 2025 UTC".
std::string_view ClockText(Arena& arena) noexcept {
  const TimestampTz instant = ClockNow();
  const Timestamp now = ToSessionTime(instant);
  const int32_t days = TimestampToDate(now).days;
  const CivilDate date = CivilFromDays(days);
  const int64_t micros = MicrosOfDay(now);
  return arena.Copy(fmt::format(
      "{:.3} {:.3} {:02} {:02}:{:02}:{:02}.{:06} {} {}", kDayNames[DaysSinceMonday(days)],
      kMonthNames[date.month - 1], date.day, micros / kMicrosPerHour,
      micros % kMicrosPerHour / kMicrosPerMinute, micros % kMicrosPerMinute / kMicrosPerSecond,
      micros % kMicrosPerSecond, date.year,
      SessionZone() != nullptr ? SessionZone()->Abbreviation(instant) : "UTC"));
}

// Drivers read the PostgreSQL version from the start of this.
std::string_view Version() noexcept { return "PostgreSQL 15.0 (Freshet " FRESHET_VERSION ")"; }

}  // namespace

void RegisterSessionFunctions(FunctionRegistry& registry) {
  for (const std::string_view name : {"now", "current_timestamp", "transaction_timestamp"})
    registry.Add<Now>(name, Volatility::kStable);
  registry.Add<LocalNow>("localtimestamp", Volatility::kStable);
  registry.Add<LocalTime>("localtime", Volatility::kStable);
  registry.Add<Today>("current_date", Volatility::kStable);
  registry.Add<ClockNow>("clock_timestamp", Volatility::kVolatile);
  registry.Add<ClockText>("timeofday", Volatility::kVolatile);
  registry.Add<Version>("version", Volatility::kStable);
}

}  // namespace freshet
