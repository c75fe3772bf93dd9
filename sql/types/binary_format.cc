#include "sql/types/binary_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "sql/types/sql_error.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

// A numeric is four 16-bit words (count of groups, weight of the first, sign and scale), and then
// its groups of four digits, aligned at the point.
constexpr int32_t kGroupDigits = 4;
constexpr uint16_t kMaxGroup = 9999;

enum class NumericSign : uint16_t {
  kPositive = 0x0000,
  kNegative = 0x4000,
  kNaN = 0xc000,
  kInfinity = 0xd000,
  kMinusInfinity = 0xf000,
};

template <typename T>
void Send(T value, std::string& out) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  std::array<char, sizeof(T)> big_endian;
  std::ranges::reverse_copy(bytes, big_endian.begin());
  out.append(big_endian.data(), big_endian.size());
}

void Send(std::string_view text, std::string& out) { out += text; }

void Send(const Interval& interval, std::string& out) {
  Send(interval.micros, out);
  Send(interval.days, out);
  Send(interval.months, out);
}

NumericSign SignOf(const Numeric& value) {
  if (value.is_nan()) return NumericSign::kNaN;
  if (value.is_infinite())
    return value.sign() < 0 ? NumericSign::kMinusInfinity : NumericSign::kInfinity;
  return value.sign() < 0 ? NumericSign::kNegative : NumericSign::kPositive;
}

void Send(const Numeric& value, std::string& out) {
  std::string digits;
  int32_t weight = 0;
  if (value.is_finite() && !value.is_zero()) {
    const CoefficientDigits coefficient(value);
    const int32_t exponent = static_cast<int32_t>(coefficient.view().size()) - 1 - value.scale;
    weight = exponent >> 2;
    digits.assign(static_cast<size_t>(kGroupDigits - 1 - (exponent & 3)), '0');
    digits += coefficient.significant();
  }
  const size_t groups = (digits.size() + kGroupDigits - 1) / kGroupDigits;
  digits.resize(groups * kGroupDigits, '0');

  Send(static_cast<uint16_t>(groups), out);
  Send(static_cast<int16_t>(weight), out);
  Send(SignOf(value), out);
  Send(static_cast<uint16_t>(value.scale), out);
  for (size_t start = 0; start < digits.size(); start += kGroupDigits) {
    int group = 0;
    for (size_t i = start; i < start + kGroupDigits; ++i) group = group * 10 + (digits[i] - '0');
    Send(static_cast<uint16_t>(group), out);
  }
}

// Consumes the front of `bytes`, as all that follow do.
template <typename T>
T Receive(std::string_view& bytes) {
  if (bytes.size() < sizeof(T))
    throw SqlError(SqlState::kProtocolViolation, "insufficient data left in message");
  std::array<char, sizeof(T)> little_endian;
  std::ranges::reverse_copy(bytes.substr(0, sizeof(T)), little_endian.begin());
  bytes.remove_prefix(sizeof(T));
  return std::bit_cast<T>(little_endian);
}

[[noreturn]] void ThrowBadNumeric(std::string_view part) {
  throw SqlError(SqlState::kInvalidBinaryRepresentation,
                 fmt::format("invalid {} in external \"numeric\" value", part));
}

Numeric ReceiveNumeric(std::string_view& bytes, Arena& arena) {
  const auto groups = Receive<uint16_t>(bytes);
  const auto weight = Receive<int16_t>(bytes);
  const auto sign = Receive<NumericSign>(bytes);
  const auto scale = Receive<uint16_t>(bytes);
  if (scale > kMaxNumericScale) ThrowBadNumeric("scale");
  std::string digits;
  for (size_t i = 0; i < groups; ++i) {
    const auto group = Receive<uint16_t>(bytes);
    if (group > kMaxGroup) ThrowBadNumeric("digit");
    digits += fmt::format("{:04}", group);
  }
  // The stated scale pads the digits, or hides some.
  digits.resize(static_cast<size_t>(std::max((weight + 1) * kGroupDigits + scale, 0)), '0');

  switch (sign) {
    case NumericSign::kPositive:
    case NumericSign::kNegative:
      return Numeric::FromDigits(sign == NumericSign::kNegative, digits, scale, arena);
    case NumericSign::kNaN:
      return Numeric::NaN();
    case NumericSign::kInfinity:
    case NumericSign::kMinusInfinity:
      return Numeric::Infinity(sign == NumericSign::kMinusInfinity);
  }
  ThrowBadNumeric("sign");
}

Date ReceiveDate(std::string_view& bytes) {
  const auto date = Receive<Date>(bytes);
  if (IsFinite(date) && !IsDateInRange(date.days))
    throw SqlError(SqlState::kDatetimeFieldOverflow, "date out of range");
  return date;
}

Timestamp ReceiveTimestamp(std::string_view& bytes) {
  const auto timestamp = Receive<Timestamp>(bytes);
  if (IsFinite(timestamp) && !IsTimestampInRange(timestamp.micros))
    throw SqlError(SqlState::kDatetimeFieldOverflow, "timestamp out of range");
  return timestamp;
}

Interval ReceiveInterval(std::string_view& bytes) {
  return {.micros = Receive<int64_t>(bytes),
          .days = Receive<int32_t>(bytes),
          .months = Receive<int32_t>(bytes)};
}

void ReceiveInto(std::string_view& bytes, ColumnBuilder& out) {
  const int32_t modifier = out.type().modifier;
  switch (out.type().id) {
    case TypeId::kBool:
      return out.Append(Receive<char>(bytes) != 0);
    case TypeId::kInt16:
      return out.Append(Receive<int16_t>(bytes));
    case TypeId::kInt32:
      return out.Append(Receive<int32_t>(bytes));
    case TypeId::kInt64:
      return out.Append(Receive<int64_t>(bytes));
    case TypeId::kFloat32:
      return out.Append(Receive<float>(bytes));
    case TypeId::kFloat64:
      return out.Append(Receive<double>(bytes));
    case TypeId::kNumeric:
      return out.Append(FitToModifier(ReceiveNumeric(bytes, out.arena()), modifier, out.arena()));
    case TypeId::kDate:
      return out.Append(ReceiveDate(bytes));
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return out.Append(FitToModifier(ReceiveTimestamp(bytes), modifier));
    case TypeId::kInterval:
      return out.Append(FitToModifier(ReceiveInterval(bytes), modifier));
    case TypeId::kUnknown:
    case TypeId::kText:
    case TypeId::kVarchar:
      CheckValidText(bytes);
      return out.Append(out.arena().Copy(FitVarchar(std::exchange(bytes, {}), modifier)));
  }
}

}  // namespace

void AppendBinary(const Column& column, size_t row, std::string& out) {
  VisitPhysical(column.type().id,
                [&]<typename T>(std::type_identity<T>) { Send(column.values<T>()[row], out); });
}

Value ParseBinary(std::string_view bytes, Type type) {
  ColumnBuilder builder(type, 1);
  ReceiveInto(bytes, builder);
  if (!bytes.empty()) {
    throw SqlError(SqlState::kInvalidBinaryRepresentation,
                   "incorrect binary data format for type " + TypeName(type.id));
  }
  return Value::Finish(builder);
}

}  // namespace freshet
