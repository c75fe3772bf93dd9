// ksqlDB's functions of dates and times, which count whole milliseconds.

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "sql/functions/calendar.h"
#include "sql/functions/compiled.h"
#include "sql/functions/families.h"
#include "sql/functions/java_date_pattern.h"
#include "sql/functions/ksql_kernel.h"
#include "sql/functions/ksql_text.h"
#include "sql/functions/string_result.h"
#include "sql/types/text_scanner.h"
#include "sql/types/wall_time.h"

namespace freshet {
namespace {

using Text = std::string_view;

constexpr int64_t kMillisPerDay = kMicrosPerDay / kMicrosPerMilli;
constexpr int64_t kUnixEpochDays = kUnixEpochMicros / kMicrosPerDay;
constexpr Text kDateLetters = "GyuYQqMLwWDdFEec";
constexpr Text kTimeLetters = "aHkKhmsSAnN";

// A zone by its name in Java, where an offset counts east, as the setting TimeZone names it.
std::string SettingFor(Text name) {
  if (name == "UTC") return "";
  const Text prefix = TextScanner(name).TakeWhile(IsLetter);
  const bool has_prefix = prefix == "UTC" || prefix == "GMT" || prefix == "UT";
  if (const std::optional<int32_t> east =
          ReadKsqlOffset(name.substr(has_prefix ? prefix.size() : 0))) {
    const int32_t minutes = std::abs(*east) / 60;
    return fmt::format("<{0}>{1}{2}:{3}", name, *east > 0 ? '-' : '+', minutes / 60, minutes % 60);
  }
  if (std::optional<std::string> known = FindZoneName(name)) return std::move(*known);
  throw UnknownChoice("time zone", name, "Use a name such as Europe/Oslo, or an offset.");
}

struct JavaZone : FlinkZone {
  explicit JavaZone(Text name) : FlinkZone(SettingFor(name)) {}
};

// Java reads these as a region, whichever of its offsets they name.
std::optional<Text> RegionOf(Text abbreviation) {
  constexpr std::pair<Text, Text> kRegions[] = {
      {"pst", "America/Los_Angeles"}, {"pdt", "America/Los_Angeles"}, {"mst", "America/Denver"},
      {"mdt", "America/Denver"},      {"cst", "America/Chicago"},     {"cdt", "America/Chicago"},
      {"est", "America/New_York"},    {"edt", "America/New_York"},    {"cet", "Europe/Paris"},
      {"cest", "Europe/Paris"},       {"eet", "Europe/Bucharest"},    {"eest", "Europe/Bucharest"},
      {"bst", "Europe/London"}};
  for (const auto& [name, region] : kRegions) {
    if (EqualsIgnoringCase(abbreviation, name)) return region;
  }
  return std::nullopt;
}

Date DateOfUnixDays(int64_t days) { return AddDays(Date{kUnixEpochDays}, days); }
Date FromDays(int32_t days) { return DateOfUnixDays(days); }
int32_t UnixDaysOf(Date date) noexcept { return static_cast<int32_t>(date.days - kUnixEpochDays); }
int64_t UnixTimestamp(Timestamp time) noexcept { return UnixMillisOf(time); }
int64_t MillisNow() noexcept { return UnixMillisOf({WallTime(SystemClock()).micros}); }
int32_t DaysNow() noexcept { return static_cast<int32_t>(MillisNow() / kMillisPerDay); }

Timestamp ConvertZone(Timestamp time, Text from, Text to) {
  const TimestampTz instant = Compiled<JavaZone>(from).EarlierInstant(time);
  return Compiled<JavaZone>(to).ToLocal(instant);
}

Text FormatTimestamp(Timestamp time, Text pattern, Text zone, Arena& arena) {
  if (!IsFinite(time)) ThrowTimestampOutOfRange();
  std::string& text = ResultBuffer();
  Compiled<JavaDatePattern>(pattern).Format({time.micros}, Compiled<JavaZone>(zone),
                                            JavaDateClass::kFormatter, text);
  return KeepResult(text, arena);
}

void CheckLacks(Text letters, Text pattern, Text of) {
  if (Compiled<JavaDatePattern>(pattern).HasAnyOf(letters))
    throw UnreadableAs(pattern, fmt::format("the pattern of a {}", of));
}

Text FormatDate(Date date, Text pattern, Arena& arena) {
  CheckLacks(kTimeLetters, pattern, "date");
  return FormatTimestamp(DateToTimestamp(date), pattern, "UTC", arena);
}

Text FormatTime(Time time, Text pattern, Arena& arena) {
  CheckLacks(kDateLetters, pattern, "time");
  return FormatTimestamp({time.micros}, pattern, "UTC", arena);
}

Text FormatMillis(int64_t millis, Text pattern, Text zone, Arena& arena) {
  return FormatTimestamp(TimestampOfUnixMillis(millis), pattern, zone, arena);
}

Text FormatDays(int32_t days, Text pattern, Arena& arena) {
  return FormatDate(DateOfUnixDays(days), pattern, arena);
}

ParsedJavaDate Read(Text text, Text pattern, JavaDateClass as) {
  std::optional<ParsedJavaDate> parsed = Compiled<JavaDatePattern>(pattern).Parse(text, as);
  if (!parsed) throw UnreadableAs(text, "a time by its pattern");
  parsed->local = TimestampOfUnixMillis(UnixMillisOf(parsed->local));
  return *parsed;
}

// `zone` is that of a text that names none.
Timestamp ParseTimestamp(Text text, Text pattern, Text zone) {
  const ParsedJavaDate parsed = Read(text, pattern, JavaDateClass::kAnyCase);
  const std::optional<Text> region = RegionOf(parsed.zone_name);
  if (parsed.offset_seconds && !region)
    return {parsed.local.micros - *parsed.offset_seconds * kMicrosPerSecond};
  return {Compiled<JavaZone>(region.value_or(zone)).EarlierInstant(parsed.local).micros};
}

Date ParseDate(Text text, Text pattern) {
  const Timestamp local = Read(text, pattern, JavaDateClass::kSimpleFormat).local;
  if (MicrosOfDay(local) != 0) throw UnreadableAs(text, "a date without a time");
  return TimestampToDate(local);
}

Time ParseTime(Text text, Text pattern) {
  CheckLacks(kDateLetters, pattern, "time");
  return {MicrosOfDay(Read(text, pattern, JavaDateClass::kAnyCase).local)};
}

int64_t ParseMillis(Text text, Text pattern, Text zone) {
  return UnixMillisOf(ParseTimestamp(text, pattern, zone));
}

int32_t ParseDays(Text text, Text pattern) {
  return UnixDaysOf(TimestampToDate(Read(text, pattern, JavaDateClass::kAnyCase).local));
}

// These add so many units, each of which is a number of milliseconds, perhaps negative.
Timestamp AddToTimestamp(int64_t unit, int64_t count, Timestamp time) {
  return TimestampAt(0, time.micros + Int128{unit} * count * kMicrosPerMilli);
}

Date AddToDate(int64_t unit, int64_t count, Date date) {
  return DateOfUnixDays(UnixMillisOf(AddToTimestamp(unit, count, DateToTimestamp(date))) /
                        kMillisPerDay);
}

Time AddToTime(int64_t unit, int64_t count, Time time) noexcept {
  const Int128 micros = (time.micros + Int128{unit} * count * kMicrosPerMilli) % kMicrosPerDay;
  return {static_cast<int64_t>(micros + kMicrosPerDay) % kMicrosPerDay};
}

int64_t CheckRecordTime(std::optional<int64_t> millis) {
  if (millis && *millis >= 0) return *millis;
  throw SqlError(SqlState::kDatetimeFieldOverflow, millis ? "record's timestamp column is negative"
                                                          : "record's timestamp column is NULL");
}

Timestamp PaceTime(int64_t millis) noexcept {
  constexpr int64_t kLatest = 9'224'318'015'999'999;  // The end of the year 294276.
  return {(std::clamp<int64_t>(millis, 0, kLatest) + kUnixEpochDays * kMillisPerDay) *
          kMicrosPerMilli};
}

}  // namespace

void RegisterKsqlTimes(FunctionRegistry& registry) {
  AddKsql<MillisNow>(registry, "unix_timestamp").WithVolatility(Volatility::kVolatile);
  AddKsql<UnixTimestamp>(registry, "unix_timestamp");
  AddKsql<DaysNow>(registry, "unix_date").WithVolatility(Volatility::kVolatile);
  AddKsql<UnixDaysOf>(registry, "unix_date");
  AddKsql<TimestampOfUnixMillis>(registry, "from_unixtime");
  AddKsql<FromDays>(registry, "from_days");
  AddKsql<ConvertZone>(registry, "convert_tz");
  AddKsql<FormatTimestamp>(registry, "format_timestamp").Defaults({"UTC"});
  AddKsql<FormatDate>(registry, "format_date");
  AddKsql<FormatTime>(registry, "format_time");
  AddKsql<FormatMillis>(registry, "timestamptostring").Defaults({"UTC"});
  AddKsql<FormatDays>(registry, "datetostring");
  AddKsql<ParseTimestamp>(registry, "parse_timestamp").Defaults({"UTC"});
  AddKsql<ParseDate>(registry, "parse_date");
  AddKsql<ParseTime>(registry, "parse_time");
  AddKsql<ParseMillis>(registry, "stringtotimestamp").Defaults({"UTC"});
  AddKsql<ParseDays>(registry, "stringtodate");
  registry.Add<AddToTimestamp>("ksql_add_to_timestamp").Internal();
  registry.Add<AddToDate>("ksql_add_to_date").Internal();
  registry.Add<AddToTime>("ksql_add_to_time").Internal();
  registry.Add<CheckRecordTime>("ksql_record_time").Internal();
  registry.Add<PaceTime>("ksql_pace_time").Internal();
}

}  // namespace freshet
