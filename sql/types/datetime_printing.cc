// Prints dates, timestamps and intervals.
#include <cstdlib>

#include "sql/types/datetime_text.h"
#include "sql/types/output_style.h"
#include "sql/types/scalar_text.h"
#include "sql/types/session_zone.h"
#include "sql/types/time_of_day.h"

namespace freshet {
namespace {

// Of a value that is not negative. It takes more than `width` digits if it needs them.
void AppendPadded(int64_t value, int width, std::string& out) {
  char text[20];
  char* start = std::end(text);
  for (; value != 0 || width > 0; value /= 10, --width)
    *--start = static_cast<char>('0' + value % 10);
  out.append(start, static_cast<size_t>(std::end(text) - start));
}

void AppendCivil(CivilDate civil, std::string& out) {
  AppendPadded(civil.year > 0 ? civil.year : 1 - civil.year, 4, out);
  out += '-';
  AppendPadded(civil.month, 2, out);
  out += '-';
  AppendPadded(civil.day, 2, out);
}

// Of a second, if there is one.
void AppendFraction(int64_t micros, std::string& out) {
  if (micros % kMicrosPerSecond == 0) return;
  out += '.';
  AppendPadded(std::abs(micros % kMicrosPerSecond), kMaxTimePrecision, out);
  while (out.back() == '0') out.pop_back();
}

// Leaves out the sign.
void AppendClock(int64_t micros, std::string& out) {
  AppendPadded(std::abs(micros / kMicrosPerHour), 2, out);
  out += ':';
  AppendPadded(std::abs(micros % kMicrosPerHour) / kMicrosPerMinute, 2, out);
  out += ':';
  AppendPadded(std::abs(micros % kMicrosPerMinute) / kMicrosPerSecond, 2, out);
  AppendFraction(micros, out);
}

// P1Y2M3DT4H5M6.7S, in which each field has its own sign.
void AppendIsoInterval(const Interval& interval, std::string& out) {
  const auto append_field = [&](int64_t count, char unit) {
    if (count == 0) return;
    AppendInteger(count, out);
    out += unit;
  };
  out += 'P';
  append_field(interval.months / kMonthsPerYear, 'Y');
  append_field(interval.months % kMonthsPerYear, 'M');
  append_field(interval.days, 'D');
  if (interval.micros == 0) {
    if (out.back() == 'P') out += "T0S";
    return;
  }
  out += 'T';
  append_field(interval.micros / kMicrosPerHour, 'H');
  append_field(interval.micros % kMicrosPerHour / kMicrosPerMinute, 'M');
  const int64_t micros = interval.micros % kMicrosPerMinute;
  if (micros == 0) return;
  if (micros < 0) out += '-';
  AppendInteger(std::abs(micros) / kMicrosPerSecond, out);
  AppendFraction(micros, out);
  out += 'S';
}

// +02, +05:30 or -00:43:08.
void AppendOffset(int32_t seconds, std::string& out) {
  out += seconds < 0 ? '-' : '+';
  seconds = std::abs(seconds);
  AppendPadded(seconds / 3600, 2, out);
  if (seconds % 3600 == 0) return;
  out += ':';
  AppendPadded(seconds / 60 % 60, 2, out);
  if (seconds % 60 == 0) return;
  out += ':';
  AppendPadded(seconds % 60, 2, out);
}

void AppendWithZone(Timestamp timestamp, std::optional<int32_t> offset_seconds, std::string& out) {
  const Date date = TimestampToDate(timestamp);
  if (!IsFinite(date)) return AppendDate(date, out);
  const CivilDate civil = CivilFromDays(date.days);
  AppendCivil(civil, out);
  out += ' ';
  AppendClock(MicrosOfDay(timestamp), out);
  if (offset_seconds) AppendOffset(*offset_seconds, out);
  if (civil.year <= 0) out += " BC";
}

}  // namespace

void AppendDate(Date date, std::string& out) {
  if (!IsFinite(date)) {
    out += date.days < 0 ? "-infinity" : "infinity";
    return;
  }
  const CivilDate civil = CivilFromDays(date.days);
  AppendCivil(civil, out);
  if (civil.year <= 0) out += " BC";
}

void AppendTimestamp(Timestamp timestamp, std::string& out) {
  AppendWithZone(timestamp, std::nullopt, out);
}

void AppendTimestampTz(TimestampTz timestamp, std::string& out) {
  if (!IsFinite(Timestamp{timestamp.micros})) return AppendTimestamp({timestamp.micros}, out);
  const int32_t offset = SessionOffsetSeconds(timestamp);
  AppendWithZone({timestamp.micros + offset * kMicrosPerSecond}, offset, out);
}

void AppendTime(Time time, std::string& out) { AppendClock(time.micros, out); }

void AppendInterval(const Interval& interval, std::string& out) {
  if (SessionStyle().iso_intervals) return AppendIsoInterval(interval, out);
  int64_t previous = 0;
  const auto start_field = [&](int64_t value) {
    if (previous != 0) out += ' ';
    if (previous < 0 && value > 0) out += '+';
    previous = value;
  };

  const std::pair<int32_t, std::string_view> fields[] = {
      {interval.months / kMonthsPerYear, " year"},
      {interval.months % kMonthsPerYear, " mon"},
      {interval.days, " day"}};
  for (const auto& [count, unit] : fields) {
    if (count == 0) continue;
    start_field(count);
    AppendInteger(count, out);
    out += unit;
    if (count != 1) out += 's';
  }
  if (interval.micros == 0 && previous != 0) return;
  start_field(interval.micros);
  if (interval.micros < 0) out += '-';
  AppendClock(interval.micros, out);
}

}  // namespace freshet
