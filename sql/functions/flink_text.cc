#include "sql/functions/flink_text.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <limits>

#include "sql/functions/calendar.h"
#include "sql/functions/flink_types.h"
#include "sql/types/datetime_text.h"
#include "sql/types/java_text.h"
#include "sql/types/nested.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"
#include "sql/types/text_scanner.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

void AppendClock(int64_t micros, int32_t precision, std::string& out) {
  const int64_t seconds = micros / kMicrosPerSecond;
  fmt::format_to(std::back_inserter(out), "{:02}:{:02}:{:02}.{:06}", seconds / 3600,
                 seconds / 60 % 60, seconds % 60, micros % kMicrosPerSecond);
  for (int digits = kMaxTimePrecision; digits > precision && out.back() == '0'; --digits)
    out.pop_back();
  if (out.back() == '.') out.pop_back();
}

// +1-02, or +1 02:30:00.000.
void AppendFlinkInterval(const Interval& interval, Type type, std::string& out) {
  if (IsYearMonthInterval(type)) {
    const int64_t months = std::abs(int64_t{interval.months});
    fmt::format_to(std::back_inserter(out), "{}{}-{:02}", interval.months < 0 ? '-' : '+',
                   months / kMonthsPerYear, months % kMonthsPerYear);
    return;
  }
  if (interval.months != 0) return AppendInterval(interval, out);
  const Int128 span = IntervalSpan(interval);
  fmt::format_to(std::back_inserter(out), "{}{} ", span < 0 ? '-' : '+',
                 static_cast<int64_t>(Magnitude(span) / kMicrosPerDay));
  AppendClock(static_cast<int64_t>(Magnitude(span) % kMicrosPerDay), 3, out);
}

void AppendParts(Type type, std::string_view bytes, std::string_view brackets,
                 const FlinkZone& zone, std::string& out) {
  const CellList parts = PartsOf(type, bytes);
  const size_t part_types = PartTypeCount(type);
  out += brackets[0];
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) out += type.id == TypeId::kMap && i % 2 == 1 ? "=" : ", ";
    AppendFlinkText(PartType(type, i % part_types), parts[i], zone, out);
    CheckValueSize(out.size());
  }
  out += brackets[1];
}

// Digits with perhaps a point among them, and then perhaps an exponent.
bool IsDecimalSyntax(std::string_view text) {
  TextScanner in(text);
  in.TakeSign();
  size_t digits = in.TakeDigits().size();
  if (in.Take('.')) digits += in.TakeDigits().size();
  if (digits == 0) return false;
  if (in.Take('e') || in.Take('E')) {
    in.TakeSign();
    if (in.TakeDigits().empty()) return false;
  }
  return in.done();
}

template <typename T>
std::optional<T> ReadFloating(std::string_view text) {
  TextScanner in(TrimSpaces(text));
  const T sign = in.TakeSign() ? -1 : 1;
  text = in.rest();
  if (text == "NaN") return std::numeric_limits<T>::quiet_NaN();
  if (text == "Infinity") return sign * std::numeric_limits<T>::infinity();
  if (!text.empty() && (ToLower(text.back()) == 'd' || ToLower(text.back()) == 'f'))
    text.remove_suffix(1);
  if (!IsDecimalSyntax(text) || text[0] == '+' || text[0] == '-') return std::nullopt;
  T value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc())
    value = static_cast<T>(std::strtod(std::string(text).c_str(), nullptr));  // 0 or infinite.
  return sign * value;
}

std::optional<int32_t> TakeField(TextScanner& in, size_t most_digits) {
  const std::string_view digits = in.TakeDigits();
  if (digits.empty() || digits.size() > most_digits) return std::nullopt;
  return static_cast<int32_t>(DigitsValue(digits).value_or(0));
}

// A month or a day that is left out is the first, unless `needs_all`.
std::optional<Date> TakeDate(TextScanner& in, bool needs_all) {
  const std::optional<int32_t> absent = needs_all ? std::nullopt : std::optional(1);
  const std::optional<int32_t> year = TakeField(in, 4);
  const std::optional<int32_t> month = in.Take('-') ? TakeField(in, 2) : absent;
  const std::optional<int32_t> day = in.Take('-') ? TakeField(in, 2) : absent;
  if (!year || !month || !day) return std::nullopt;
  CivilDate date{*year, *month, *day};
  // The formatter of timestamps takes the 30th of February for the month's last day.
  if (needs_all && IsValidDate({date.year, date.month, 1}) && date.day <= 31)
    date.day = std::min(date.day, DaysInMonth(date.year, date.month));
  if (!IsValidDate(date)) return std::nullopt;
  return Date{static_cast<int32_t>(DaysFromCivil(date))};
}

std::optional<int64_t> TakeClock(TextScanner& in, bool needs_all) {
  constexpr size_t kMostDecimals = 9;
  const std::optional<int32_t> absent = needs_all ? std::nullopt : std::optional(0);
  const std::optional<int32_t> hour = TakeField(in, 2);
  const std::optional<int32_t> minute = in.Take(':') ? TakeField(in, 2) : absent;
  const std::optional<int32_t> second = in.Take(':') ? TakeField(in, 2) : absent;
  if (needs_all && hour == 24 && minute == 0 && second == 0) return kMicrosPerDay;
  if (!hour || !minute || !second || *hour > 23 || *minute > 59 || *second > 59) return {};
  int64_t micros = *hour * kMicrosPerHour + *minute * kMicrosPerMinute + *second * kMicrosPerSecond;
  if (!in.Take('.')) return micros;
  const std::string_view decimals = in.TakeDigits();
  if (decimals.size() > kMostDecimals) return std::nullopt;
  int64_t unit = kMicrosPerSecond;
  for (const char digit : decimals) micros += (digit - '0') * (unit /= 10);
  return micros;
}

// Of the character that `bytes` start with, or 0 if they start with none.
size_t ValidCharacterSize(std::string_view bytes) {
  for (size_t size = 1; size <= std::min<size_t>(4, bytes.size()); ++size) {
    if (IsValidText(bytes.substr(0, size))) return size;
  }
  return 0;
}

}  // namespace

void AppendFlinkTimestamp(Timestamp time, int32_t precision, std::string& out) {
  if (!IsFinite(time)) return AppendTimestamp(time, out);
  const CivilDate date = CivilFromDays(TimestampToDate(time).days);
  fmt::format_to(std::back_inserter(out), "{:04}-{:02}-{:02} ", date.year, date.month, date.day);
  AppendClock(MicrosOfDay(time), precision, out);
}

void AppendAsUtf8(std::string_view bytes, std::string& out) {
  if (IsValidText(bytes)) {
    out += bytes;
    return;
  }
  while (!bytes.empty()) {
    if (bytes[0] == '\0') CheckValidText(bytes);
    const size_t size = ValidCharacterSize(bytes);
    out += size == 0 ? "\xef\xbf\xbd" : bytes.substr(0, size);
    bytes.remove_prefix(std::max<size_t>(size, 1));
  }
}

void AppendFlinkText(Type type, Cell cell, const FlinkZone& zone, std::string& out) {
  if (!cell) {
    out += "NULL";
    return;
  }
  switch (type.id) {
    case TypeId::kBool:
      out += FromCell<bool>(*cell) ? "TRUE" : "FALSE";
      return;
    case TypeId::kFloat32:
      return AppendJavaFloat(FromCell<float>(*cell), out);
    case TypeId::kFloat64:
      return AppendJavaDouble(FromCell<double>(*cell), out);
    case TypeId::kBytea:
      return AppendAsUtf8(*cell, out);
    case TypeId::kTime:
      return AppendClock(FromCell<int64_t>(*cell) / kMicrosPerSecond * kMicrosPerSecond, 0, out);
    case TypeId::kTimestamp:
      return AppendFlinkTimestamp(FromCell<Timestamp>(*cell), TimePrecision(type), out);
    case TypeId::kTimestampTz:
      return AppendFlinkTimestamp(zone.ToLocal(FromCell<TimestampTz>(*cell)), TimePrecision(type),
                                  out);
    case TypeId::kInterval:
      return AppendFlinkInterval(FromCell<Interval>(*cell), type, out);
    case TypeId::kArray:
      return AppendParts(type, *cell, "[]", zone, out);
    case TypeId::kMap:
      return AppendParts(type, *cell, "{}", zone, out);
    case TypeId::kRecord:
      return AppendParts(type, *cell, "()", zone, out);
    default:
      return AppendCellText(type, *cell, out);
  }
}

std::optional<bool> ReadFlinkBoolean(std::string_view text) {
  for (const std::string_view word : {"t", "true", "y", "yes", "1"}) {
    if (EqualsIgnoringCase(text, word)) return true;
  }
  for (const std::string_view word : {"f", "false", "n", "no", "0"}) {
    if (EqualsIgnoringCase(text, word)) return false;
  }
  return std::nullopt;
}

std::optional<int64_t> ReadFlinkInteger(std::string_view text) {
  TextScanner in(TrimSpaces(text));
  const bool is_negative = in.TakeSign();
  const std::string_view digits = in.TakeDigits();
  const bool has_point = in.Take('.');
  in.TakeDigits();
  if (!in.done() || (digits.empty() && !has_point)) return std::nullopt;
  if (digits.empty()) return 0;
  return DigitsValue(is_negative ? std::string_view(digits.data() - 1, digits.size() + 1) : digits);
}

std::optional<double> ReadFlinkDouble(std::string_view text) { return ReadFloating<double>(text); }
std::optional<float> ReadFlinkFloat(std::string_view text) { return ReadFloating<float>(text); }

std::optional<Numeric> ReadFlinkDecimal(std::string_view text, Arena& arena) {
  if (!IsDecimalSyntax(TrimSpaces(text))) return std::nullopt;
  return ParseNumeric(text, arena);
}

std::optional<Date> ReadFlinkDate(std::string_view text) {
  TextScanner in(TrimSpaces(text));
  const std::optional<Date> date = TakeDate(in, /*needs_all=*/false);
  return in.done() || in.Take(' ') ? date : std::nullopt;
}

std::optional<Time> ReadFlinkTime(std::string_view text) {
  TextScanner in(TrimSpaces(text));
  const std::optional<int64_t> micros = TakeClock(in, /*needs_all=*/false);
  if (!micros || !in.done()) return std::nullopt;
  return Time{*micros};
}

std::optional<Timestamp> ReadFlinkTimestamp(std::string_view text) {
  TextScanner in(text);
  const std::optional<Date> date = TakeDate(in, /*needs_all=*/true);
  const std::optional<int64_t> micros = in.Take(' ') ? TakeClock(in, /*needs_all=*/true) : 0;
  if (!date || !micros || !in.done()) return std::nullopt;
  return TimestampAt(date->days, *micros);
}

}  // namespace freshet
