// Flink's functions between times, strings and counts since 1970. A `zone` is the local one, as
// FlinkZone takes it, and a `name` is one of Java's.

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "sql/functions/calendar.h"
#include "sql/functions/compiled.h"
#include "sql/functions/families.h"
#include "sql/functions/flink_kernel.h"
#include "sql/functions/flink_text.h"
#include "sql/functions/java_date_pattern.h"
#include "sql/functions/string_result.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

using enum JavaDateClass;
using Text = std::string_view;
using MaybeText = std::optional<Text>;

constexpr Text kDefaultPattern = "yyyy-MM-dd HH:mm:ss";

// Of the years 0 to 9999.
constexpr int64_t kLeastUnixSecond = -62'167'219'200;
constexpr int64_t kGreatestUnixSecond = 253'402'300'799;

// java.util.TimeZone has these besides the names of the system's database.
constexpr std::pair<Text, Text> kShortZoneNames[] = {
    {"PST", "America/Los_Angeles"}, {"CST", "America/Chicago"},   {"AST", "America/Anchorage"},
    {"BST", "Asia/Dhaka"},          {"IST", "Asia/Kolkata"},      {"CTT", "Asia/Shanghai"},
    {"JST", "Asia/Tokyo"},          {"AET", "Australia/Sydney"},  {"ECT", "Europe/Paris"},
    {"NST", "Pacific/Auckland"},    {"BET", "America/Sao_Paulo"}, {"PNT", "America/Phoenix"}};

// Java takes a name that it does not know for UTC. Its offsets count east, and the setting's west.
std::string SettingFor(Text name) {
  const bool is_offset = name.starts_with("GMT+") || name.starts_with("GMT-");
  if (is_offset) {
    std::string offset(name.substr(4));
    if (offset.size() > 2 && offset.find(':') == Text::npos) offset.insert(offset.size() - 2, ":");
    if (offset.empty() || offset.find_first_not_of("0123456789:") != Text::npos) return "";
    return fmt::format("GMT{}{}", name[3] == '+' ? '-' : '+', offset);
  }
  for (const auto& [short_name, full_name] : kShortZoneNames) {
    if (name == short_name) return std::string(full_name);
  }
  return FindZoneName(name) == name ? std::string(name) : "";
}

struct JavaZone : FlinkZone {
  explicit JavaZone(Text name) : FlinkZone(SettingFor(name)) {}
};

const FlinkZone& Utc() {
  static const FlinkZone utc("");
  return utc;
}

MaybeText Format(TimestampTz time, const FlinkZone& zone, Text pattern, JavaDateClass as,
                 Arena& arena) {
  if (!IsFinite(Timestamp{time.micros})) return std::nullopt;
  std::string& result = ResultBuffer();
  Compiled<JavaDatePattern>(pattern).Format(time, zone, as, result);
  return KeepResult(result, arena);
}

MaybeText FormatTimestamp(Timestamp time, Text pattern, Arena& arena) {
  return Format({time.micros}, Utc(), pattern, kFormatter, arena);
}

MaybeText FormatInstant(TimestampTz time, Text pattern, Text zone, Arena& arena) {
  return Format(time, Compiled<FlinkZone>(zone), pattern, kFormatter, arena);
}

std::optional<TimestampTz> ReadLeniently(Text text, Text pattern, const FlinkZone& zone) {
  const auto read = Compiled<JavaDatePattern>(pattern).Parse(text, kSimpleFormat);
  if (!read) return std::nullopt;
  if (!read->offset_seconds) return zone.LaterInstant(read->local);
  return TimestampTz{read->local.micros - *read->offset_seconds * kMicrosPerSecond};
}

MaybeText FormatString(Text text, Text pattern, Arena& arena) {
  const std::optional<TimestampTz> time = ReadLeniently(text, kDefaultPattern, Utc());
  return time ? Format(*time, Utc(), pattern, kSimpleFormat, arena) : std::nullopt;
}

MaybeText FromUnixTime(Text zone, int64_t seconds, Text pattern, Arena& arena) {
  const Timestamp time = TimestampAt(0, Int128{seconds} * kMicrosPerSecond + kUnixEpochMicros);
  return Format({time.micros}, Compiled<FlinkZone>(zone), pattern, kSimpleFormat, arena);
}

// Flink marks what it cannot read with the least number.
int64_t UnixTimestamp(Text zone, Text text, Text pattern) {
  const std::optional<TimestampTz> time = ReadLeniently(text, pattern, Compiled<FlinkZone>(zone));
  if (!time) return std::numeric_limits<int64_t>::min();
  return (time->micros - kUnixEpochMicros) / kMicrosPerSecond;
}

MaybeText ConvertZone(Text text, Text from_name, Text to_name, Arena& arena) {
  const auto time = ReadLeniently(text, kDefaultPattern, Compiled<JavaZone>(from_name));
  if (!time) return std::nullopt;
  return Format(*time, Compiled<JavaZone>(to_name), kDefaultPattern, kSimpleFormat, arena);
}

Timestamp InMilliseconds(Timestamp time) {
  return {time.micros - (time.micros % 1000 + 1000) % 1000};
}

std::optional<Timestamp> ToTimestamp(Text text) {
  const std::optional<Timestamp> time = ReadFlinkTimestamp(text);
  return time ? std::optional(InMilliseconds(*time)) : std::nullopt;
}

// What does not fit the pattern may still have the default form.
std::optional<Timestamp> ToTimestampBy(Text text, Text pattern) {
  const auto read = Compiled<JavaDatePattern>(pattern).Parse(text, kFormatter);
  return read ? InMilliseconds(read->local) : ToTimestamp(TrimSpaces(text));
}

std::optional<Date> ToDateBy(Text text, Text pattern) {
  const std::optional<TimestampTz> time = ReadLeniently(text, pattern, Utc());
  if (!time) return std::nullopt;
  return TimestampToDate({time->micros});
}

std::optional<TimestampTz> InstantOfText(Text text, Text pattern, Text name) {
  const std::optional<Timestamp> local = ToTimestampBy(text, pattern);
  if (!local) return std::nullopt;
  return Compiled<JavaZone>(name).EarlierInstant(*local);
}

std::optional<TimestampTz> InstantOfCount(const Numeric& count, int32_t precision, Arena& arena) {
  if (precision != 0 && precision != 3) {
    throw SqlError(
        SqlState::kInvalidParameterValue,
        fmt::format("the precision of TO_TIMESTAMP_LTZ must be 0 or 3, not {}", precision));
  }
  const Numeric scaled = Multiply(count, Numeric::FromInt64(precision == 0 ? 1000 : 1), arena);
  const Numeric millis = scaled.scale == 0 ? scaled : Truncate(scaled, 0, arena);
  if (!millis.is_small() || millis.coefficient() < Int128{kLeastUnixSecond} * 1000 ||
      millis.coefficient() / 1000 > kGreatestUnixSecond)
    return std::nullopt;
  return TimestampTz{static_cast<int64_t>(millis.coefficient()) * 1000 + kUnixEpochMicros};
}

}  // namespace

void RegisterFlinkTimeText(FunctionRegistry& registry) {
  AddFlink<FormatTimestamp>(registry, "date_format");
  AddFlink<FormatString>(registry, "date_format");
  AddFlink<ConvertZone>(registry, "convert_tz");
  AddFlink<ToTimestamp>(registry, "to_timestamp");
  AddFlink<ToTimestampBy>(registry, "to_timestamp");
  AddFlink<ReadFlinkDate>(registry, "to_date");
  AddFlink<ToDateBy>(registry, "to_date");
  registry.Add<FormatInstant>("flink_format_instant").Internal();
  registry.Add<FromUnixTime>("flink_from_unixtime").Internal();
  registry.Add<UnixTimestamp>("flink_unix_timestamp").Internal();
  registry.Add<InstantOfText>("flink_instant").Internal();
  registry.Add<InstantOfCount>("flink_instant").Internal();
}

}  // namespace freshet
