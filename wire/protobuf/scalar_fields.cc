#include "wire/protobuf/scalar_fields.h"

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <limits>

#include "sql/types/utf8.h"
#include "wire/formats/json_column.h"
#include "wire/formats/twos_complement.h"

namespace freshet {
namespace {

ProtoScalar IntegerScalar(Int128 value) {
  return {.kind = ProtoScalar::Kind::kInteger, .integer = value};
}

ProtoScalar EnumScalar(const ProtoEnum& type, int32_t number) {
  const std::string* name = type.NameOf(number);
  return {.kind = ProtoScalar::Kind::kEnum,
          .integer = number,
          .bytes = name == nullptr ? std::string_view() : *name};
}

ProtoScalar TimeOfDayScalar(int32_t hours, int32_t minutes, int32_t seconds, int32_t nanos) {
  const bool is_midnight = hours == 24 && (minutes | seconds | nanos) == 0;
  const bool is_in_range = (hours | minutes | seconds | nanos) >= 0 && hours < 24 && minutes < 60 &&
                           seconds < 60 && nanos < kProtoNanosPerSecond;
  if (!is_midnight && !is_in_range) ThrowMisfit("there is no such time of day");
  return {.kind = ProtoScalar::Kind::kTime,
          .ticks = {(hours * 60 + minutes) * 60 + seconds, nanos}};
}

// The fields of `type` from `first` on, which are varints.
void AppendVarintParts(const ProtoMessage& type, size_t first, std::initializer_list<int64_t> parts,
                       std::string& out) {
  for (const int64_t part : parts) {
    if (part != 0) AppendWireField(type.fields[first], {.bits = static_cast<uint64_t>(part)}, out);
    ++first;
  }
}

WireValue WireBytes(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

int32_t EnumNumber(const ProtoEnum& type, std::string_view name) {
  const auto label = std::ranges::find(type.labels, name, &ProtoEnum::Label::name);
  if (label != type.labels.end()) return label->number;
  // A number without a name is read as its digits.
  if (name.empty() || name.find_first_not_of("-0123456789") != std::string_view::npos)
    ThrowMisfit("the enum has no such value");
  return static_cast<int32_t>(
      ScalarToInteger({.kind = ProtoScalar::Kind::kText, .bytes = name}, INT32_MIN, INT32_MAX));
}

}  // namespace

ProtoScalar ScalarFieldReader::Read(const ProtoField& field, WireValue value) {
  const auto low_bits = static_cast<uint32_t>(value.bits);
  switch (field.kind) {
    case ProtoKind::kDouble:
      return {.kind = ProtoScalar::Kind::kFloat64, .real = std::bit_cast<double>(value.bits)};
    case ProtoKind::kFloat:
      return {.kind = ProtoScalar::Kind::kFloat32, .real = std::bit_cast<float>(low_bits)};
    case ProtoKind::kInt64:
    case ProtoKind::kSfixed64:
      return IntegerScalar(static_cast<int64_t>(value.bits));
    case ProtoKind::kUint64:
    case ProtoKind::kFixed64:
      return IntegerScalar(value.bits);
    case ProtoKind::kInt32:
    case ProtoKind::kSfixed32:
      return IntegerScalar(static_cast<int32_t>(low_bits));
    case ProtoKind::kUint32:
    case ProtoKind::kFixed32:
      return IntegerScalar(low_bits);
    case ProtoKind::kSint32:
      return IntegerScalar(UnZigZag(low_bits));
    case ProtoKind::kSint64:
      return IntegerScalar(UnZigZag(value.bits));
    case ProtoKind::kBool:
      return {.kind = ProtoScalar::Kind::kBool, .integer = value.bits != 0 ? 1 : 0};
    case ProtoKind::kEnum:
      return EnumScalar(*field.enumeration, static_cast<int32_t>(low_bits));
    case ProtoKind::kString:
      return {.kind = ProtoScalar::Kind::kText, .bytes = value.bytes()};
    case ProtoKind::kBytes:
      return {.kind = ProtoScalar::Kind::kBytes, .bytes = value.bytes()};
    default:
      return ReadWellKnown(*field.message, value.bytes());
  }
}

ProtoScalar ScalarFieldReader::ReadWellKnown(const ProtoMessage& type, std::string_view message) {
  parts_.Read(type, message);
  const WireValue first = parts_.Last(0);
  switch (type.meaning) {
    case ProtoMeaning::kWrapper:
      return Read(type.fields[0], first);
    case ProtoMeaning::kTimestamp:
      return MakeProtoInstant(static_cast<int64_t>(first.bits), Int32Part(1));
    case ProtoMeaning::kDuration:
      return MakeProtoDuration(static_cast<int64_t>(first.bits), Int32Part(1));
    case ProtoMeaning::kDate:
      return MakeProtoDate({Int32Part(0), Int32Part(1), Int32Part(2)});
    case ProtoMeaning::kTimeOfDay:
      return TimeOfDayScalar(Int32Part(0), Int32Part(1), Int32Part(2), Int32Part(3));
    default:
      break;
  }

  if (arena_.bytes() > 0) arena_ = Arena();
  ProtoScalar value = {.kind = ProtoScalar::Kind::kDecimal, .decimal = {}};
  if (type.meaning == ProtoMeaning::kConfluentDecimal) {
    const std::string_view bytes = first.bits > 0 ? first.bytes() : std::string_view("\0", 1);
    value.decimal = NumericFromTwosComplement(bytes, Int32Part(2), arena_);
  } else if (first.bits > 0) {
    CheckValidText(first.bytes());
    value.decimal = ParseNumeric(first.bytes(), arena_);
  }
  return value;
}

void ScalarFieldWriter::Write(const ProtoField& field, const ProtoScalar& value, std::string& out) {
  if (field.message != nullptr) {
    const size_t start = BeginNested(field, out);
    WriteWellKnown(*field.message, value, out);
    return EndNested(field, start, out);
  }
  const WireValue wire = ToWire(field, value);
  if (wire.bits != 0 || field.has_presence || field.repeated) AppendWireField(field, wire, out);
}

template <typename Integer>
Integer ScalarFieldWriter::ToInteger(const ProtoScalar& value) const {
  constexpr Int128 kLeast = std::numeric_limits<Integer>::min();
  constexpr Int128 kGreatest = std::numeric_limits<Integer>::max();
  if (value.kind != ProtoScalar::Kind::kInstant || !unit_)
    return static_cast<Integer>(ScalarToInteger(value, kLeast, kGreatest));
  const int64_t micros = value.ticks.micros();
  const auto unit_micros = static_cast<int64_t>(*unit_);
  if (micros % unit_micros != 0) ThrowMisfit("it is finer than the unit");
  return ToInteger<Integer>(IntegerScalar(micros / unit_micros));
}

WireValue ScalarFieldWriter::ToWire(const ProtoField& field, const ProtoScalar& value) {
  switch (field.kind) {
    case ProtoKind::kDouble:
      return {.bits = std::bit_cast<uint64_t>(ScalarToDouble(value))};
    case ProtoKind::kFloat:
      return {.bits = std::bit_cast<uint32_t>(ScalarToFloat(value))};
    case ProtoKind::kInt64:
    case ProtoKind::kSfixed64:
      return {.bits = static_cast<uint64_t>(ToInteger<int64_t>(value))};
    case ProtoKind::kUint64:
    case ProtoKind::kFixed64:
      return {.bits = ToInteger<uint64_t>(value)};
    case ProtoKind::kUint32:
    case ProtoKind::kFixed32:
      return {.bits = ToInteger<uint32_t>(value)};
    case ProtoKind::kSint32:
      return {.bits = ZigZag(ToInteger<int32_t>(value))};
    case ProtoKind::kSint64:
      return {.bits = ZigZag(ToInteger<int64_t>(value))};
    case ProtoKind::kBool:
      return {.bits = ScalarToBool(value) ? 1U : 0U};
    case ProtoKind::kBytes:
      return WireBytes(ScalarToBytes(value));
    case ProtoKind::kString:
      if (value.kind == ProtoScalar::Kind::kBytes) CheckValidText(value.bytes);
      return WireBytes(ScalarToText(value, scratch_));
    default:
      if (field.kind == ProtoKind::kEnum && value.kind == ProtoScalar::Kind::kText)
        return {.bits = static_cast<uint64_t>(EnumNumber(*field.enumeration, value.bytes))};
      return {.bits = static_cast<uint64_t>(ToInteger<int32_t>(value))};
  }
}

void ScalarFieldWriter::WriteWellKnown(const ProtoMessage& type, const ProtoScalar& value,
                                       std::string& out) {
  switch (type.meaning) {
    case ProtoMeaning::kWrapper:
      return Write(type.fields[0], value, out);
    case ProtoMeaning::kTimestamp: {
      const ProtoTicks ticks = ScalarToTicks(value, ProtoScalar::Kind::kInstant, unit_);
      return AppendVarintParts(type, 0, {ticks.seconds, ticks.nanos}, out);
    }
    case ProtoMeaning::kDuration: {
      const ProtoTicks ticks = ScalarToTicks(value, ProtoScalar::Kind::kDuration, unit_);
      return AppendVarintParts(type, 0, {ticks.seconds, ticks.nanos}, out);
    }
    case ProtoMeaning::kDate: {
      const ProtoTicks ticks = ScalarToTicks(value, ProtoScalar::Kind::kDate, unit_);
      const CivilDate date = CivilFromDays(TimestampToDate(TimestampOfTicks(ticks)).days);
      return AppendVarintParts(type, 0, {date.year, date.month, date.day}, out);
    }
    case ProtoMeaning::kTimeOfDay: {
      const auto [seconds, nanos] = ScalarToTicks(value, ProtoScalar::Kind::kTime, unit_);
      return AppendVarintParts(type, 0, {seconds / 3600, seconds / 60 % 60, seconds % 60, nanos},
                               out);
    }
    default:
      return WriteDecimal(type, value, out);
  }
}

void ScalarFieldWriter::WriteDecimal(const ProtoMessage& type, const ProtoScalar& value,
                                     std::string& out) {
  Arena arena;
  const Numeric number = ScalarToNumeric(value, arena);
  if (!number.is_finite()) ThrowMisfit("it is not a finite number");
  scratch_.clear();
  if (type.meaning == ProtoMeaning::kGoogleDecimal) {
    AppendNumeric(number, scratch_);
    return AppendWireField(type.fields[0], WireBytes(scratch_), out);
  }
  AppendTwosComplement(number, scratch_);
  AppendWireField(type.fields[0], WireBytes(scratch_), out);
  const auto precision = static_cast<int64_t>(CoefficientDigits(number).view().size());
  AppendVarintParts(type, 1, {std::max<int64_t>(precision, 1), number.scale}, out);
}

}  // namespace freshet
