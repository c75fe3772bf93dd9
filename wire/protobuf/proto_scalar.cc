#include "wire/protobuf/proto_scalar.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <iterator>
#include <limits>

#include "sql/types/datetime_text.h"
#include "sql/types/scalar_text.h"
#include "sql/types/time_of_day.h"
#include "wire/formats/json_column.h"

namespace freshet {
namespace {

using ScalarKind = ProtoScalar::Kind;

constexpr int64_t kProtoSecondsPerDay = kMicrosPerDay / kMicrosPerSecond;
constexpr std::string_view kOutsideProtoYears = "it is not in the years 1 to 9999";

[[noreturn]] void ThrowOtherKind(const ProtoScalar& value) {
  constexpr std::string_view kNames[] = {
      "a boolean", "an integer", "an enum",     "a float", "a double",      "a decimal",
      "a string",  "bytes",      "a timestamp", "a date",  "a time of day", "a duration"};
  ThrowMisfit(fmt::format("it is {}", kNames[static_cast<size_t>(value.kind)]));
}

bool HasInteger(const ProtoScalar& value) { return value.kind <= ScalarKind::kEnum; }

bool HasReal(const ProtoScalar& value) {
  return value.kind == ScalarKind::kFloat32 || value.kind == ScalarKind::kFloat64;
}

// Whether `real` is `number`, exactly or as it prints.
bool StandsFor(const ProtoScalar& real, const Numeric& number) {
  Arena arena;
  if (Compare(ScalarToNumeric(real, arena), number) == 0) return true;
  const bool is_whole = std::abs(real.real) < 0x1p126 && real.real == std::trunc(real.real);
  return is_whole && Compare(Numeric::Small(static_cast<Int128>(real.real), 0), number) == 0;
}

[[noreturn]] void ThrowLostDigits() { ThrowMisfit("it would lose digits"); }

void AppendNanos(int32_t nanos, std::string& out) {
  if (nanos == 0) return;
  fmt::format_to(std::back_inserter(out), ".{:09}", std::abs(nanos));
  while (out.ends_with("000")) out.resize(out.size() - 3);
}

void AppendClock(int64_t seconds, int32_t nanos, std::string& out) {
  fmt::format_to(std::back_inserter(out), "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60,
                 seconds % 60);
  AppendNanos(nanos, out);
}

void AppendTicks(const ProtoScalar& value, std::string& out) {
  const ProtoTicks ticks = value.ticks;
  if (value.kind == ScalarKind::kTime) return AppendClock(ticks.seconds, ticks.nanos, out);
  if (value.kind == ScalarKind::kDuration) {
    if (ticks.seconds == 0 && ticks.nanos < 0) out += '-';
    AppendInteger(ticks.seconds, out);
    AppendNanos(ticks.nanos, out);
    out += 's';
    return;
  }
  const Timestamp timestamp = TimestampOfTicks(ticks);
  const CivilDate date = CivilFromDays(TimestampToDate(timestamp).days);
  fmt::format_to(std::back_inserter(out), "{:04}-{:02}-{:02}", date.year, date.month, date.day);
  if (value.kind == ScalarKind::kDate) return;
  out += 'T';
  AppendClock(MicrosOfDay(timestamp) / kMicrosPerSecond, ticks.nanos, out);
  out += 'Z';
}

// SQL's parsers round to microseconds, so the digits past those are taken out of `text` first.
int32_t TakeNanoDigits(std::string& text) {
  const size_t point = text.find('.');
  if (point == std::string::npos) return 0;
  const size_t end = std::min(text.find_first_not_of("0123456789", point + 1), text.size());
  const size_t start = point + 1 + kMaxTimePrecision;
  if (end <= start) return 0;
  if (end - start > 3) ThrowLostDigits();
  std::string digits = text.substr(start, end - start);
  digits.resize(3, '0');
  text.erase(start, end - start);
  return ParseInt32(digits);
}

ProtoTicks ParseTicks(std::string text, ScalarKind kind) {
  if (kind == ScalarKind::kDate) return ScalarOfDate(ParseDate(text, DateSyntax::kStrict)).ticks;
  const int32_t nanos = TakeNanoDigits(text);
  ProtoTicks ticks;
  if (kind == ScalarKind::kInstant) {
    ticks = ScalarOfTimestamp(ParseTimestamp(text, DateSyntax::kStrict)).ticks;
  } else if (kind == ScalarKind::kTime) {
    ticks = ScalarOfTime(ParseTime(text)).ticks;
  } else {
    ticks = ScalarOfInterval(ParseInterval(text)).ticks;
  }
  ticks.nanos += kind == ScalarKind::kDuration && text.starts_with('-') ? -nanos : nanos;
  return ticks;
}

ProtoScalar InstantOfUnixMicros(Int128 micros) {
  const Int128 since_first = micros - Int128{kMinProtoTimestampSeconds} * kMicrosPerSecond;
  if (!(since_first >= 0 && since_first <= std::numeric_limits<int64_t>::max()))
    ThrowMisfit(std::string(kOutsideProtoYears));
  const auto count = static_cast<int64_t>(since_first);
  return MakeProtoInstant(count / kMicrosPerSecond + kMinProtoTimestampSeconds,
                          count % kMicrosPerSecond * 1000);
}

}  // namespace

ProtoScalar::Kind ScalarKindOf(const ProtoField& field) {
  switch (field.meaning()) {
    case ProtoMeaning::kWrapper:
      return ScalarKindOf(field.message->fields[0]);
    case ProtoMeaning::kTimestamp:
      return ScalarKind::kInstant;
    case ProtoMeaning::kDuration:
      return ScalarKind::kDuration;
    case ProtoMeaning::kDate:
      return ScalarKind::kDate;
    case ProtoMeaning::kTimeOfDay:
      return ScalarKind::kTime;
    case ProtoMeaning::kConfluentDecimal:
    case ProtoMeaning::kGoogleDecimal:
      return ScalarKind::kDecimal;
    default:
      break;
  }
  switch (field.kind) {
    case ProtoKind::kBool:
      return ScalarKind::kBool;
    case ProtoKind::kEnum:
      return ScalarKind::kEnum;
    case ProtoKind::kFloat:
      return ScalarKind::kFloat32;
    case ProtoKind::kDouble:
      return ScalarKind::kFloat64;
    case ProtoKind::kString:
      return ScalarKind::kText;
    case ProtoKind::kBytes:
      return ScalarKind::kBytes;
    default:
      return ScalarKind::kInteger;
  }
}

bool ScalarToBool(const ProtoScalar& value) {
  if (value.kind == ScalarKind::kText) return ParseBool(value.bytes);
  if (value.kind != ScalarKind::kBool && value.kind != ScalarKind::kInteger) ThrowOtherKind(value);
  return ScalarToInteger(value, 0, 1) != 0;
}

Int128 ScalarToInteger(const ProtoScalar& value, Int128 least, Int128 greatest) {
  std::optional<Int128> whole;
  if (HasInteger(value)) {
    whole = value.integer;
  } else if (HasReal(value)) {
    if (value.real != std::trunc(value.real)) ThrowMisfit("it is not a whole number");
    if (std::abs(value.real) < 0x1p126) whole = static_cast<Int128>(value.real);
  } else {
    Arena arena;
    const Numeric number = ScalarToNumeric(value, arena);
    const Numeric truncated = Truncate(number, 0, arena);
    if (Compare(truncated, number) != 0) ThrowMisfit("it is not a whole number");
    if (truncated.is_small()) whole = truncated.coefficient();
  }
  if (!whole || *whole < least || *whole > greatest) ThrowMisfit("it is out of range");
  return *whole;
}

Numeric ScalarToNumeric(const ProtoScalar& value, Arena& arena) {
  if (HasInteger(value)) return Numeric::Small(value.integer, 0);
  if (value.kind == ScalarKind::kDecimal) return value.decimal.CopyTo(arena);
  if (!HasReal(value) && value.kind != ScalarKind::kText) ThrowOtherKind(value);
  std::string scratch;
  return ParseNumeric(ScalarToText(value, scratch), arena);
}

std::string_view ScalarToBytes(const ProtoScalar& value) {
  if (value.kind != ScalarKind::kBytes && value.kind != ScalarKind::kText) ThrowOtherKind(value);
  return value.bytes;
}

float ScalarToFloat(const ProtoScalar& value) {
  if (HasReal(value) && (static_cast<float>(value.real) == value.real || std::isnan(value.real)))
    return static_cast<float>(value.real);
  Arena arena;
  const Numeric number = ScalarToNumeric(value, arena);
  const float nearest = NumericToFloat(number);
  if (!StandsFor({.kind = ScalarKind::kFloat32, .real = nearest}, number)) ThrowLostDigits();
  return nearest;
}

double ScalarToDouble(const ProtoScalar& value) {
  if (HasReal(value)) return value.real;
  if (HasInteger(value) && Magnitude(value.integer) <= uint64_t{1} << 53)
    return static_cast<double>(static_cast<int64_t>(value.integer));
  Arena arena;
  const Numeric number = ScalarToNumeric(value, arena);
  const double nearest = NumericToDouble(number);
  if (!StandsFor({.kind = ScalarKind::kFloat64, .real = nearest}, number)) ThrowLostDigits();
  return nearest;
}

ProtoTicks ScalarToTicks(const ProtoScalar& value, ProtoScalar::Kind kind,
                         std::optional<TimestampUnit> unit) {
  if (value.kind == kind) return value.ticks;
  if (value.kind == ScalarKind::kText) return ParseTicks(std::string(value.bytes), kind);
  if (kind == ScalarKind::kInstant && value.kind == ScalarKind::kDate) return value.ticks;
  if (kind == ScalarKind::kDate && value.kind == ScalarKind::kInstant) {
    if (value.ticks.seconds % kProtoSecondsPerDay != 0 || value.ticks.nanos != 0)
      ThrowMisfit("it has a time of day");
    return value.ticks;
  }
  if (kind != ScalarKind::kInstant || value.kind != ScalarKind::kInteger) ThrowOtherKind(value);
  if (!unit) {
    ThrowMisfit(
        "a bare number needs a unit; set timestamp.unit to 'seconds', 'millis' or 'micros'");
  }
  return InstantOfUnixMicros(value.integer * static_cast<int32_t>(*unit)).ticks;
}

std::string_view ScalarToText(const ProtoScalar& value, std::string& scratch) {
  scratch.clear();
  switch (value.kind) {
    case ScalarKind::kBool:
      return value.integer != 0 ? "true" : "false";
    case ScalarKind::kText:
    case ScalarKind::kBytes:
      return value.bytes;
    case ScalarKind::kEnum:
    case ScalarKind::kInteger:
      if (!value.bytes.empty()) return value.bytes;
      AppendNumeric(Numeric::Small(value.integer, 0), scratch);
      break;
    case ScalarKind::kFloat32:
      AppendFloat32(static_cast<float>(value.real), scratch);
      break;
    case ScalarKind::kFloat64:
      AppendFloat64(value.real, scratch);
      break;
    case ScalarKind::kDecimal:
      AppendNumeric(value.decimal, scratch);
      break;
    default:
      AppendTicks(value, scratch);
  }
  return scratch;
}

ProtoScalar MakeProtoInstant(int64_t seconds, int64_t nanos) {
  if (seconds < kMinProtoTimestampSeconds || seconds > kMaxProtoTimestampSeconds)
    ThrowMisfit(std::string(kOutsideProtoYears));
  if (nanos < 0 || nanos >= kProtoNanosPerSecond) ThrowMisfit("its nanos are out of range");
  return {.kind = ScalarKind::kInstant, .ticks = {seconds, static_cast<int32_t>(nanos)}};
}

ProtoScalar MakeProtoDuration(int64_t seconds, int64_t nanos) {
  if (seconds < -kMaxProtoDurationSeconds || seconds > kMaxProtoDurationSeconds)
    ThrowMisfit("it is longer than 10,000 years");
  if (std::abs(nanos) >= kProtoNanosPerSecond) ThrowMisfit("its nanos are out of range");
  if ((seconds < 0 && nanos > 0) || (seconds > 0 && nanos < 0))
    ThrowMisfit("its seconds and nanos differ in sign");
  return {.kind = ScalarKind::kDuration, .ticks = {seconds, static_cast<int32_t>(nanos)}};
}

ProtoScalar MakeProtoDate(CivilDate date) {
  if (date.year == 0 || date.month == 0 || date.day == 0)
    ThrowMisfit("it lacks a year, a month or a day");
  if (date.year < 1 || date.year > 9999) ThrowMisfit(std::string(kOutsideProtoYears));
  if (date.month < 1 || date.month > kMonthsPerYear || date.day < 1 ||
      date.day > DaysInMonth(date.year, date.month))
    ThrowMisfit("there is no such day");
  return ScalarOfDate({static_cast<int32_t>(DaysFromCivil(date))});
}

ProtoScalar ScalarOfTimestamp(Timestamp timestamp) {
  return InstantOfUnixMicros(Int128{timestamp.micros} - kUnixEpochMicros);
}

ProtoScalar ScalarOfInterval(const Interval& interval) {
  if (interval.months != 0) ThrowMisfit("a month has no fixed length");
  const Int128 micros = IntervalSpan(interval);
  return MakeProtoDuration(static_cast<int64_t>(micros / kMicrosPerSecond),
                           static_cast<int64_t>(micros % kMicrosPerSecond) * 1000);
}

ProtoScalar ScalarOfTime(Time time) {
  const auto nanos = static_cast<int32_t>(time.micros % kMicrosPerSecond * 1000);
  return {.kind = ScalarKind::kTime, .ticks = {time.micros / kMicrosPerSecond, nanos}};
}

ProtoScalar ScalarOfDate(Date date) {
  ProtoScalar value =
      MakeProtoInstant(date.days * kProtoSecondsPerDay - kUnixEpochMicros / kMicrosPerSecond, 0);
  value.kind = ScalarKind::kDate;
  return value;
}

}  // namespace freshet
