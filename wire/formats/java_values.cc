#include "wire/formats/java_values.h"

#include <absl/strings/charconv.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>
#include <utility>

#include "sql/types/byte_strings.h"
#include "sql/types/cell.h"
#include "sql/types/datetime_text.h"
#include "sql/types/java_text.h"
#include "sql/types/scalar_text.h"
#include "sql/types/text_format.h"
#include "sql/types/text_scanner.h"
#include "sql/types/time_of_day.h"
#include "wire/formats/json_column.h"

namespace freshet {
namespace {

constexpr int kMilliDigits = 3;
constexpr size_t kNanoDigits = 9;
constexpr int64_t kMicrosInMilli = 1000;

int64_t ParseJavaInteger(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* end = text.data() + text.size();
  int64_t value = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error == std::errc::result_out_of_range) ThrowMisfit("it is out of range");
  if (error != std::errc() || stop != end) ThrowMisfit("it is not a whole number");
  return value;
}

// What is too large is infinite, and what is too small is zero.
template <typename Float>
Float ParseJavaFloat(std::string_view text) {
  using Limits = std::numeric_limits<Float>;
  TextScanner in(text);
  const Float sign = in.TakeSign() ? -1 : 1;
  std::string_view number = in.rest();
  if (!IsDigit(in.Peek()) && in.Peek() != '.') {
    if (number == "NaN") return Limits::quiet_NaN();
    if (number == "Infinity") return sign * Limits::infinity();
    ThrowMisfit("it is not a number");
  }
  if (ToLower(number.back()) == 'd' || ToLower(number.back()) == 'f') number.remove_suffix(1);
  const char* end = number.data() + number.size();
  Float value = 0;
  const auto [stop, error] = absl::from_chars(number.data(), end, value);
  if (error == std::errc::invalid_argument || stop != end) ThrowMisfit("it is not a number");
  const bool overflows = error == std::errc::result_out_of_range && value > 1;
  return sign * (overflows ? Limits::infinity() : value);
}

Numeric ParseJavaDecimal(std::string_view text, ColumnBuilder& out) {
  const Numeric value = ParseNumeric(text, out.arena());
  if (!value.is_finite()) ThrowMisfit("it is not a number");
  return FitToModifier(value, out.type().modifier, out.arena());
}

// -1 unless there are from `least` to `most` digits.
int32_t TakeField(TextScanner& in, size_t least, size_t most) {
  const std::string_view digits = in.TakeDigits();
  if (digits.size() < least || digits.size() > most) return -1;
  int32_t value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  return value;
}

// The day may lie past the end of its month.
std::optional<CivilDate> TakeCivilDate(TextScanner& in, size_t least_digits) {
  constexpr size_t kYearDigits = 4;
  const bool is_signed = in.Peek() == '+' || in.Peek() == '-';
  const int32_t sign = in.TakeSign() ? -1 : 1;
  const int32_t year = TakeField(in, kYearDigits, is_signed ? kYearDigits + 1 : kYearDigits);
  const int32_t month = in.Take('-') ? TakeField(in, least_digits, 2) : -1;
  const int32_t day = in.Take('-') ? TakeField(in, least_digits, 2) : -1;
  if (year < 0 || month < 1 || month > kMonthsPerYear || day < 1 || day > 31) return std::nullopt;
  return CivilDate{sign * year, month, day};
}

// Microseconds, up to those of 24:00:00.
std::optional<int64_t> TakeClock(TextScanner& in, bool needs_seconds) {
  const int32_t hour = TakeField(in, 2, 2);
  const int32_t minute = in.Take(':') ? TakeField(in, 2, 2) : -1;
  const bool has_seconds = in.Take(':');
  const int32_t second = has_seconds || needs_seconds ? TakeField(in, 2, 2) : 0;
  if (std::min({hour, minute, second}) < 0 || std::max(minute, second) > 59) return std::nullopt;
  int64_t micros = hour * kMicrosPerHour + minute * kMicrosPerMinute + second * kMicrosPerSecond;
  if (has_seconds && in.Take('.')) {
    const std::string_view digits = in.TakeDigits();
    if (digits.size() > kNanoDigits) return std::nullopt;
    int64_t place = kMicrosPerSecond;
    for (const char digit : digits) micros += (digit - '0') * (place /= 10);
  }
  return micros <= kMicrosPerDay ? std::optional(micros) : std::nullopt;
}

Date ParseJavaDate(std::string_view text, size_t least_digits) {
  TextScanner in(text);
  const std::optional<CivilDate> civil = TakeCivilDate(in, least_digits);
  if (!civil || !in.done()) ThrowMisfit("a date is written as 2024-03-10");
  const int64_t days = DaysFromCivil(*civil);
  if (civil->day > DaysInMonth(civil->year, civil->month) || !IsDateInRange(days))
    ThrowMisfit("there is no such day");
  return {static_cast<int32_t>(days)};
}

// Flink's TIME has whole seconds.
Time ParseJavaTime(std::string_view text, bool needs_seconds) {
  TextScanner in(text);
  const std::optional<int64_t> micros = TakeClock(in, needs_seconds);
  if (!micros || !in.done()) ThrowMisfit("a time is written as 10:00:00");
  return {*micros % kMicrosPerDay / kMicrosPerSecond * kMicrosPerSecond};
}

// Years outside 0 to 9999 have a sign.
void AppendJavaDate(Date date, std::string& out) {
  const CivilDate civil = IsFinite(date) ? CivilFromDays(date.days) : CivilDate{1, 1, 1};
  if (civil.year > 9999) out += '+';
  if (civil.year > 0) return AppendDate(date, out);
  out += fmt::format("{}{:04}-{:02}-{:02}", civil.year < 0 ? "-" : "", -civil.year, civil.month,
                     civil.day);
}

void AppendJavaTimestamp(Timestamp timestamp, bool is_iso, std::string& out) {
  AppendJavaDate(TimestampToDate(timestamp), out);
  if (!IsFinite(timestamp)) return;
  out += is_iso ? 'T' : ' ';
  AppendTime({MicrosOfDay(timestamp)}, out);
}

// Whether `type` is one of numbers or of booleans.
bool AppendBareJavaValue(Type type, std::string_view cell, const JavaStyle& style,
                         std::string& out) {
  switch (type.id) {
    case TypeId::kBool:
      out += FromCell<bool>(cell) ? "true" : "false";
      return true;
    case TypeId::kInt16:
      AppendInteger(FromCell<int16_t>(cell), out);
      return true;
    case TypeId::kInt32:
      AppendInteger(FromCell<int32_t>(cell), out);
      return true;
    case TypeId::kInt64:
      AppendInteger(FromCell<int64_t>(cell), out);
      return true;
    case TypeId::kFloat32:
      AppendJavaFloat(FromCell<float>(cell), out);
      return true;
    case TypeId::kFloat64:
      AppendJavaDouble(FromCell<double>(cell), out);
      return true;
    case TypeId::kNumeric:
      (style.strips_decimals ? AppendStrippedJavaDecimal : AppendNumeric)(NumericFromCell(cell),
                                                                          out);
      return true;
    default:
      return false;
  }
}

}  // namespace

Timestamp ParseJavaTimestamp(std::string_view text, Type type, bool is_iso) {
  const bool is_instant = type.id == TypeId::kTimestampTz;
  TextScanner in(text);
  std::optional<CivilDate> civil = TakeCivilDate(in, 2);
  const bool is_parted = is_iso ? in.Take('T') || in.Take('t') : in.Take(' ');
  std::optional<int64_t> clock = TakeClock(in, /*needs_seconds=*/!is_iso);
  if (!civil || !is_parted || !clock || in.rest() != (is_instant ? "Z" : "")) {
    ThrowMisfit(fmt::format("in the {} standard it is written as 2024-03-10{}10:00:00.123{}",
                            is_iso ? "ISO-8601" : "SQL", is_iso ? 'T' : ' ',
                            is_instant ? "Z" : ""));
  }
  // Java takes February 30 for the month's last day.
  civil->day = std::min(civil->day, DaysInMonth(civil->year, civil->month));
  if (type.modifier >= 0 && type.modifier <= kMilliDigits) *clock -= *clock % kMicrosInMilli;
  const int64_t micros = DaysFromCivil(*civil) * kMicrosPerDay + *clock;
  if (!IsTimestampInRange(micros)) ThrowMisfit("timestamp out of range");
  return {micros};
}

void AddCheckedInteger(int64_t value, ColumnBuilder& out) {
  const Type type = out.type();
  if (type.id == TypeId::kInt64) return out.Append(value);
  if (type.id == TypeId::kInt32 && std::in_range<int32_t>(value))
    return out.Append(static_cast<int32_t>(value));
  const bool is_short = type.modifier == kOneByteModifier ? std::in_range<int8_t>(value)
                                                          : std::in_range<int16_t>(value);
  if (!is_short) ThrowMisfit("it is out of range");
  out.Append(static_cast<int16_t>(value));
}

void ParseJavaValue(std::string_view text, const JavaStyle& style, ColumnBuilder& out) {
  const Type type = out.type();
  switch (type.id) {
    case TypeId::kText:
    case TypeId::kVarchar:
    case TypeId::kChar:
      return out.Append(out.arena().Copy(text));
    case TypeId::kBool:
      return out.Append(EqualsIgnoringCase(TrimSpaces(text), "true"));
    case TypeId::kInt16:
    case TypeId::kInt32:
    case TypeId::kInt64:
      return AddCheckedInteger(ParseJavaInteger(TrimSpaces(text)), out);
    case TypeId::kFloat32:
      return out.Append(ParseJavaFloat<float>(TrimSpaces(text)));
    case TypeId::kFloat64:
      return out.Append(ParseJavaFloat<double>(TrimSpaces(text)));
    case TypeId::kNumeric:
      return out.Append(ParseJavaDecimal(text, out));
    case TypeId::kDate:
      return out.Append(ParseJavaDate(text, style.short_dates ? 1 : 2));
    case TypeId::kTime:
      return out.Append(ParseJavaTime(text, /*needs_seconds=*/!style.short_dates));
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return out.Append(ParseJavaTimestamp(text, type, style.iso_timestamps));
    case TypeId::kBytea:
      return out.Append(DecodeBase64(text, out.arena()).bytes);
    default:
      return ParseText(text, out);
  }
}

bool AppendJavaValue(Type type, std::string_view cell, const JavaStyle& style, std::string& out) {
  if (AppendBareJavaValue(type, cell, style, out)) return true;
  if (type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz) {
    AppendJavaTimestamp(FromCell<Timestamp>(cell), style.iso_timestamps, out);
    if (type.id == TypeId::kTimestampTz) out += 'Z';
  } else if (type.id == TypeId::kDate) {
    AppendJavaDate(FromCell<Date>(cell), out);
  } else if (type.id == TypeId::kBytea) {
    thread_local std::string encoded;
    absl::Base64Escape({cell.data(), cell.size()}, &encoded);
    out += encoded;
  } else {
    AppendCellText(type, cell, out);
  }
  return false;
}

}  // namespace freshet
