#include "sql/functions/ksql_text.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <iterator>
#include <utility>

#include "sql/functions/calendar.h"
#include "sql/types/java_text.h"
#include "sql/types/nested.h"
#include "sql/types/text_format.h"
#include "sql/types/text_scanner.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

using Text = std::string_view;

constexpr size_t kMaxShownBytes = 100;

void AppendIsoDate(Date date, std::string& out) {
  const CivilDate civil = CivilFromDays(date.days);
  if (civil.year < 0 || civil.year > 9999) out += civil.year < 0 ? '-' : '+';
  fmt::format_to(std::back_inserter(out), "{:04}-{:02}-{:02}", std::abs(civil.year), civil.month,
                 civil.day);
}

// Whole seconds, which Java leaves out when they are 0.
void AppendIsoTime(Time time, std::string& out) {
  const int64_t seconds = time.micros / kMicrosPerSecond;
  fmt::format_to(std::back_inserter(out), "{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
  if (seconds % 60 != 0) fmt::format_to(std::back_inserter(out), ":{:02}", seconds % 60);
}

void AppendIsoTimestamp(Timestamp time, std::string& out) {
  AppendIsoDate(TimestampToDate(time), out);
  const int64_t millis = MicrosOfDay(time) / kMicrosPerMilli;
  fmt::format_to(std::back_inserter(out), "T{:02}:{:02}:{:02}.{:03}", millis / 3'600'000,
                 millis / 60'000 % 60, millis / 1000 % 60, millis % 1000);
}

void AppendCollection(Type type, Text bytes, std::string& out) {
  const bool is_map = type.id == TypeId::kMap;
  const CellList parts = PartsOf(type, bytes);
  out += is_map ? '{' : '[';
  for (size_t i = 0; i < parts.size(); ++i) {
    const bool is_value = is_map && i % 2 == 1;
    if (i > 0) out += is_value ? "=" : ", ";
    AppendKsqlText(PartType(type, is_value ? 1 : 0), parts[i], out);
    CheckValueSize(out.size());
  }
  out += is_map ? '}' : ']';
}

void AppendStruct(Type type, CellList cells, std::string& out) {
  const std::span<const RecordField> fields = RecordFields(type);
  out += "Struct{";
  Text separator;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!cells[i]) continue;
    out.append(std::exchange(separator, ",")).append(fields[i].name).append("=");
    AppendKsqlText(fields[i].type, cells[i], out);
  }
  out += '}';
}

// Exactly so many digits.
std::optional<int32_t> TakeField(TextScanner& in, size_t count) {
  const Text digits = in.TakeDigits();
  if (digits.size() != count) return std::nullopt;
  return static_cast<int32_t>(*DigitsValue(digits));
}

std::optional<Date> TakeDate(TextScanner& in) {
  const std::optional<int32_t> year = TakeField(in, 4);
  const std::optional<int32_t> month = in.Take('-') ? TakeField(in, 2) : 1;
  const std::optional<int32_t> day = in.Take('-') ? TakeField(in, 2) : 1;
  if (!year || !month || !day || !IsValidDate({*year, *month, *day})) return std::nullopt;
  return Date{static_cast<int32_t>(DaysFromCivil({*year, *month, *day}))};
}

// What is finer than a millisecond is dropped.
std::optional<int64_t> TakeClock(TextScanner& in) {
  const std::optional<int32_t> hour = TakeField(in, 2);
  const std::optional<int32_t> minute = in.Take(':') ? TakeField(in, 2) : 0;
  const std::optional<int32_t> second = in.Take(':') ? TakeField(in, 2) : 0;
  if (!hour || !minute || !second || *hour > 23 || *minute > 59 || *second > 59) return {};
  int64_t micros = *hour * kMicrosPerHour + *minute * kMicrosPerMinute + *second * kMicrosPerSecond;
  if (!in.Take('.')) return micros;
  int64_t unit = kMicrosPerSecond;
  for (const char digit : in.TakeDigits().substr(0, 3)) micros += (digit - '0') * (unit /= 10);
  return micros;
}

}  // namespace

int64_t UnixMillisOf(Timestamp time) {
  return FloorDivide(time.micros, kMicrosPerMilli) - kUnixEpochMicros / kMicrosPerMilli;
}

Timestamp TimestampOfUnixMillis(int64_t millis) {
  return TimestampAt(0, Int128{millis} * kMicrosPerMilli + kUnixEpochMicros);
}

void AppendKsqlText(Type type, Cell cell, std::string& out) {
  if (!cell) {
    out += "null";
    return;
  }
  switch (type.id) {
    case TypeId::kBool:
      out += FromCell<bool>(*cell) ? "true" : "false";
      return;
    case TypeId::kFloat64:
      return AppendJavaDouble(FromCell<double>(*cell), out);
    case TypeId::kBytea:
      out += absl::Base64Escape({cell->data(), cell->size()});
      return;
    case TypeId::kDate:
      if (!IsFinite(FromCell<Date>(*cell))) break;
      return AppendIsoDate(FromCell<Date>(*cell), out);
    case TypeId::kTime:
      return AppendIsoTime(FromCell<Time>(*cell), out);
    case TypeId::kTimestamp:
      if (!IsFinite(FromCell<Timestamp>(*cell))) break;
      return AppendIsoTimestamp(FromCell<Timestamp>(*cell), out);
    case TypeId::kArray:
    case TypeId::kMap:
      return AppendCollection(type, *cell, out);
    case TypeId::kRecord:
      return AppendStruct(type, CellList(*cell), out);
    default:
      break;
  }
  AppendCellText(type, *cell, out);
}

std::optional<bool> ReadKsqlBoolean(Text text) {
  text = TrimSpaces(text);
  const auto starts = [text](Text word) {
    return !text.empty() && EqualsIgnoringCase(text, word.substr(0, text.size()));
  };
  if (starts("true") || starts("yes")) return true;
  if (starts("false") || starts("no")) return false;
  return std::nullopt;
}

std::optional<int64_t> ReadKsqlInteger(Text text) {
  text = TrimSpaces(text);
  TextScanner in(text);
  const bool is_negative = in.TakeSign();
  const Text digits = in.TakeDigits();
  return in.done() ? DigitsValue(is_negative ? text : digits) : std::nullopt;
}

std::optional<Date> ReadKsqlDate(Text text) {
  TextScanner in(TrimSpaces(text));
  const std::optional<Date> date = TakeDate(in);
  return in.done() ? date : std::nullopt;
}

std::optional<Time> ReadKsqlTime(Text text) {
  TextScanner in(TrimSpaces(text));
  if (in.Peek(2) != ':') return std::nullopt;
  const std::optional<int64_t> micros = TakeClock(in);
  if (!micros || !in.done()) return std::nullopt;
  return Time{*micros};
}

std::optional<Timestamp> ReadKsqlTimestamp(Text text) {
  TextScanner in(TrimSpaces(text));
  const std::optional<Date> date = TakeDate(in);
  if (!in.done() && !in.Take('T')) return std::nullopt;
  const std::optional<int64_t> micros = IsDigit(in.Peek()) ? TakeClock(in) : 0;
  const std::optional<int32_t> offset = in.done() ? 0 : ReadKsqlOffset(in.rest());
  if (!date || !micros || !offset) return std::nullopt;
  return TimestampAt(date->days, *micros - *offset * kMicrosPerSecond);
}

std::optional<int32_t> ReadKsqlOffset(Text text) {
  constexpr int64_t kMostMinutes = 18 * 60;
  if (text == "Z") return 0;
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  TextScanner in(text);
  const int32_t sign = in.TakeSign() ? -1 : 1;
  const Text digits = in.TakeDigits();
  if (digits.size() != 1 && digits.size() != 2 && digits.size() != 4) return std::nullopt;
  std::optional<int64_t> minutes = DigitsValue(digits.size() == 4 ? digits.substr(2) : "0");
  if (digits.size() == 2 && in.Take(':')) minutes = TakeField(in, 2);
  if (!minutes || *minutes > 59 || !in.done()) return std::nullopt;
  const int64_t total = *DigitsValue(digits.substr(0, 2)) * 60 + *minutes;
  if (total > kMostMinutes) return std::nullopt;
  return sign * static_cast<int32_t>(total) * 60;
}

SqlError UnreadableAs(Text text, Text what) {
  return {SqlState::kInvalidTextRepresentation,
          fmt::format("could not read \"{}\" as {}", TruncateToBytes(text, kMaxShownBytes), what)};
}

SqlError UnknownChoice(Text what, Text text, std::string hint) {
  return SqlError(
             SqlState::kInvalidParameterValue,
             fmt::format("{} \"{}\" is not supported", what, TruncateToBytes(text, kMaxShownBytes)))
      .WithHint(std::move(hint));
}

}  // namespace freshet
