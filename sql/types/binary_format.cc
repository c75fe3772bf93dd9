#include "sql/types/binary_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/types/binary_numbers.h"
#include "sql/types/byte_strings.h"
#include "sql/types/catalog_binary.h"
#include "sql/types/cell.h"
#include "sql/types/nested_binary.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"
#include "sql/types/time_of_day.h"

namespace freshet {
namespace {

// A numeric is four 16-bit words (count of groups, weight of the first, sign and scale), and then
// its groups of four digits, aligned at the point.
constexpr int32_t kGroupDigits = 4;
constexpr uint16_t kMaxGroup = 9999;

constexpr char kJsonVersion = 1;

enum class NumericSign : uint16_t {
  kPositive = 0x0000,
  kNegative = 0x4000,
  kNaN = 0xc000,
  kInfinity = 0xd000,
  kMinusInfinity = 0xf000,
};

// The digits of a numeric, which unless they are hundreds need no allocation.
using Digits = fmt::memory_buffer;

void ResizeWithZeros(Digits& digits, size_t size) {
  while (digits.size() < size) digits.push_back('0');
  digits.resize(size);
}

template <typename T>
void Send(T value, std::string& out) {
  SendNumber(value, out);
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
  Digits digits;
  int32_t weight = 0;
  if (value.is_finite() && !value.is_zero()) {
    const CoefficientDigits coefficient(value);
    const int32_t exponent = static_cast<int32_t>(coefficient.view().size()) - 1 - value.scale;
    weight = exponent >> 2;
    ResizeWithZeros(digits, static_cast<size_t>(kGroupDigits - 1 - (exponent & 3)));
    digits.append(coefficient.significant());
  }
  const size_t groups = (digits.size() + kGroupDigits - 1) / kGroupDigits;
  ResizeWithZeros(digits, groups * kGroupDigits);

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

// The binary form of these is their text. That of jsonb and jsonpath has a version before it.
bool IsSentAsText(TypeId id) {
  return id == TypeId::kEnum || id == TypeId::kMap || id == TypeId::kJsonb ||
         id == TypeId::kJsonPath;
}

bool HasVersion(TypeId id) { return id == TypeId::kJsonb || id == TypeId::kJsonPath; }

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
  Digits digits;
  for (size_t i = 0; i < groups; ++i) {
    const auto group = Receive<uint16_t>(bytes);
    if (group > kMaxGroup) ThrowBadNumeric("digit");
    for (const int unit : {1000, 100, 10, 1})
      digits.push_back(static_cast<char>('0' + group / unit % 10));
  }
  // The stated scale pads the digits, or hides some.
  ResizeWithZeros(digits, static_cast<size_t>(std::max((weight + 1) * kGroupDigits + scale, 0)));

  switch (sign) {
    case NumericSign::kPositive:
    case NumericSign::kNegative:
      return Numeric::FromDigits(sign == NumericSign::kNegative, {digits.data(), digits.size()},
                                 scale, arena);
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

Time ReceiveTime(std::string_view& bytes) {
  const auto time = Receive<Time>(bytes);
  if (time.micros < 0 || time.micros > kMicrosPerDay)
    throw SqlError(SqlState::kDatetimeFieldOverflow, "time out of range");
  return time;
}

std::string_view ReceiveUuid(std::string_view& bytes, Arena& arena) {
  const std::string_view start = bytes;
  Receive<std::array<char, kUuidBytes>>(bytes);
  return arena.Copy(start.substr(0, kUuidBytes));
}

void ReceiveText(std::string_view& bytes, ColumnBuilder& out) {
  if (HasVersion(out.type().id) && Receive<char>(bytes) != kJsonVersion) {
    throw SqlError(SqlState::kInvalidBinaryRepresentation,
                   fmt::format("unsupported {} version number", TypeName(out.type())));
  }
  ParseText(std::exchange(bytes, {}), out);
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
    case TypeId::kTime:
      return out.Append(FitToModifier(ReceiveTime(bytes), modifier));
    case TypeId::kBytea:
      CheckValueSize(bytes.size());
      return out.Append(out.arena().Copy(std::exchange(bytes, {})));
    case TypeId::kUuid:
      return out.Append(ReceiveUuid(bytes, out.arena()));
    case TypeId::kArray:
      return out.Append(ReceiveArray(bytes, out.type(), out.arena()));
    case TypeId::kRecord:
      return out.Append(ReceiveRecord(bytes, out.type(), out.arena()));
    default:
      if (HasCatalogBinary(out.type().id)) return ReceiveCatalogValue(bytes, out);
      return ReceiveText(bytes, out);
  }
}

}  // namespace

void AppendBinary(const Column& column, size_t row, std::string& out) {
  const Type type = column.type();
  if (NeedsDetails(type.id) || IsSentAsText(type.id) || HasCatalogBinary(type.id)) {
    std::string scratch;
    return AppendCellBinary(type, CellAt(column, row, scratch).value_or(""), out);
  }
  VisitPhysical(type.id,
                [&]<typename T>(std::type_identity<T>) { Send(column.values<T>()[row], out); });
}

void AppendCellBinary(Type type, std::string_view cell, std::string& out) {
  if (type.id == TypeId::kArray) return SendArray(type, cell, out);
  if (type.id == TypeId::kRecord) return SendRecord(type, cell, out);
  if (HasCatalogBinary(type.id)) return SendCatalogValue(type.id, cell, out);
  if (HasVersion(type.id)) out += kJsonVersion;
  if (IsSentAsText(type.id)) return AppendCellText(type, cell, out);
  VisitPhysical(type.id, [&]<typename T>(std::type_identity<T>) { Send(FromCell<T>(cell), out); });
}

void ParseBinary(std::string_view bytes, ColumnBuilder& out) {
  ReceiveInto(bytes, out);
  if (!bytes.empty()) {
    throw SqlError(
        SqlState::kInvalidBinaryRepresentation,
        "incorrect binary data format for type " + TypeName(WithoutModifier(out.type())));
  }
}

Value ParseBinary(std::string_view bytes, Type type) {
  ColumnBuilder builder(type, 1);
  ParseBinary(bytes, builder);
  return Value::Finish(builder);
}

}  // namespace freshet
