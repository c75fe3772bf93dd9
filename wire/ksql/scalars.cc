#include "wire/ksql/scalars.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "sql/types/cell.h"
#include "sql/types/datetime_text.h"
#include "sql/types/scalar_text.h"
#include "sql/types/text_scanner.h"
#include "sql/types/time_of_day.h"
#include "wire/formats/java_values.h"
#include "wire/formats/json_column.h"

namespace freshet {
namespace {

constexpr int64_t kMicrosPerCount = 1000;
constexpr int64_t kDateOf1970 = kUnixEpochMicros / kMicrosPerDay;

// Nothing unless it is digits, perhaps after a sign.
std::optional<int64_t> ParseCount(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* end = text.data() + text.size();
  int64_t count = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, count);
  if (stop != end || error == std::errc::invalid_argument) return std::nullopt;
  if (error != std::errc()) ThrowMisfit("it is out of range");
  return count;
}

int64_t WholeMillis(int64_t micros) {
  return FloorDivide(micros, kMicrosPerCount) * kMicrosPerCount;
}

void ParseIsoTime(std::string_view text, ColumnBuilder& out) {
  const TypeId id = out.type().id;
  if (id == TypeId::kTime) {
    // SQL would drop an offset.
    if (text.find_first_not_of("0123456789:.") != std::string_view::npos ||
        text.find(':') == std::string_view::npos)
      ThrowMisfit("it is neither milliseconds nor a time such as 10:30:00");
    return AddKsqlCount(ParseTime(text).micros / kMicrosPerCount, out);
  }
  constexpr size_t kYearDigits = 4;
  if (text.size() <= kYearDigits || text[kYearDigits] != '-' || !IsDigit(text.front()))
    ThrowMisfit("it is neither a whole number nor in ISO 8601");
  if (id == TypeId::kDate) return out.Append(ParseDate(text, DateSyntax::kStrict));
  out.Append(Timestamp{WholeMillis(ParseTimestamp(text, DateSyntax::kStrict).micros)});
}

void ParseExactDecimal(std::string_view text, ColumnBuilder& out) {
  const Numeric value = ParseNumeric(text, out.arena());
  if (!value.is_finite()) ThrowMisfit("it is not a number");
  const Numeric fitted = FitToModifier(value, out.type().modifier, out.arena());
  if (Compare(fitted, value) != 0) ThrowMisfit("it would have to be rounded");
  out.Append(fitted);
}

void ParseBase64Bytes(std::string_view text, ColumnBuilder& out) {
  thread_local std::string bytes;
  if (!absl::Base64Unescape({text.data(), text.size()}, &bytes)) ThrowMisfit("it is not Base64");
  out.Append(out.arena().Copy(bytes));
}

}  // namespace

void ParseKsqlScalar(std::string_view text, ColumnBuilder& out) {
  switch (const TypeId id = out.type().id) {
    case TypeId::kInt32:
    case TypeId::kInt64:
    case TypeId::kDate:
    case TypeId::kTime:
    case TypeId::kTimestamp:
      if (const std::optional<int64_t> count = ParseCount(text)) return AddKsqlCount(*count, out);
      if (id == TypeId::kInt32 || id == TypeId::kInt64) ThrowMisfit("it is not a whole number");
      return ParseIsoTime(text, out);
    case TypeId::kNumeric:
      return ParseExactDecimal(text, out);
    case TypeId::kBytea:
      return ParseBase64Bytes(text, out);
    default:
      return ParseJavaValue(text, {}, out);
  }
}

void AddKsqlCount(int64_t count, ColumnBuilder& out) {
  int64_t scaled = 0;
  switch (out.type().id) {
    case TypeId::kDate:
      if (__builtin_add_overflow(count, kDateOf1970, &scaled) || !IsDateInRange(scaled))
        ThrowMisfit("date out of range");
      return out.Append(Date{static_cast<int32_t>(scaled)});
    case TypeId::kTime:
      if (count < 0 || count >= kMicrosPerDay / kMicrosPerCount)
        ThrowMisfit("it is not a time of day");
      return out.Append(Time{count * kMicrosPerCount});
    case TypeId::kTimestamp:
      if (__builtin_mul_overflow(count, kMicrosPerCount, &scaled))
        ThrowMisfit("timestamp out of range");
      return out.Append(TimestampFromUnixMicros(scaled));
    default:
      return AddCheckedInteger(count, out);
  }
}

void AppendKsqlScalar(Type type, std::string_view cell, std::string& out) {
  switch (type.id) {
    case TypeId::kDate:
      if (!IsFinite(FromCell<Date>(cell))) ThrowMisfit("cannot write an infinite date");
      return AppendInteger(FromCell<Date>(cell).days - kDateOf1970, out);
    case TypeId::kTime:
      return AppendInteger(FromCell<Time>(cell).micros / kMicrosPerCount, out);
    case TypeId::kTimestamp:
      if (!IsFinite(FromCell<Timestamp>(cell))) ThrowMisfit("cannot write an infinite timestamp");
      return AppendInteger(FloorDivide(FromCell<Timestamp>(cell).micros, kMicrosPerCount) -
                               kUnixEpochMicros / kMicrosPerCount,
                           out);
    case TypeId::kNumeric:
      return AppendNumeric(NumericFromCell(cell), out);
    default:
      AppendJavaValue(type, cell, {}, out);
  }
}

}  // namespace freshet
