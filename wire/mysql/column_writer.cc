#include "wire/mysql/column_writer.h"

#include <fmt/core.h>

#include <bit>
#include <charconv>
#include <utility>

#include "sql/types/byte_strings.h"
#include "sql/types/inet.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"
#include "sql/types/utf8.h"
#include "wire/mysql/binary_json.h"
#include "wire/mysql/byte_reader.h"
#include "wire/mysql/connection.h"

namespace freshet::mysql {
namespace {

template <typename Number>
Number ParseSelected(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) {
    throw SqlError(SqlState::kInvalidTextRepresentation,
                   fmt::format("\"{}\" is not a number", MakePrintable(text.substr(0, 40))));
  }
  return number;
}

// "838:59:59.5", without a sign.
int64_t ParseClock(std::string_view text) {
  const size_t colon = std::min(text.find(':'), text.size());
  ByteReader in(text);
  const int64_t hours = ParseSelected<uint16_t>(in.Take(colon));
  const int64_t minutes = ParseSelected<uint8_t>(in.Take(3).substr(1));
  const int64_t seconds = ParseSelected<uint8_t>(in.Take(3).substr(1));
  const int64_t whole = ((hours * 60 + minutes) * 60 + seconds) * kMicrosPerSecond;
  if (in.empty()) return whole;
  const std::string_view decimals = in.rest().substr(1, kMaxTimePrecision);
  const auto unit = static_cast<int64_t>(kPowersOfTen[kMaxTimePrecision - decimals.size()]);
  return whole + ParseSelected<uint32_t>(decimals) * unit;
}

Moment ParseMoment(std::string_view text) {
  ByteReader in(text);
  Moment moment;
  moment.date.year = ParseSelected<uint16_t>(in.Take(4));
  moment.date.month = ParseSelected<uint8_t>(in.Take(3).substr(1));
  moment.date.day = ParseSelected<uint8_t>(in.Take(3).substr(1));
  if (!in.empty()) moment.micros = ParseClock(in.rest().substr(1));
  return moment;
}

bool IsRealDate(const CivilDate& date) {
  return date.year > 0 && date.month >= 1 && date.month <= kMonthsPerYear && date.day >= 1 &&
         date.day <= DaysInMonth(date.year, date.month);
}

// jsonb cannot hold NUL any more than text can.
std::string_view WithoutEscapedNul(std::string_view json, std::string& scratch) {
  constexpr std::string_view kNul = "\\u0000";
  if (json.find(kNul) == std::string_view::npos) return json;
  scratch = json;
  for (size_t at = scratch.find('\\'); at != std::string::npos; at = scratch.find('\\', at + 2)) {
    if (scratch.compare(at, kNul.size(), kNul) == 0) scratch.replace(at, kNul.size(), "\\ufffd");
  }
  return scratch;
}

}  // namespace

std::string SelectExpression(std::string_view column, const ColumnType& type) {
  std::string name = QuoteName(column);
  switch (type.kind) {
    case TypeKind::kFloat:  // Alone it would be rounded to six digits, or to its declared decimals.
      return name + " + 0e0";
    case TypeKind::kBit:
    case TypeKind::kYear:
    case TypeKind::kEnum:
    case TypeKind::kSet:
      return fmt::format("CAST({} AS UNSIGNED)", name);
    case TypeKind::kUuid:
    case TypeKind::kInet:
      return fmt::format("CAST({} AS BINARY({}))", name, type.size);
    default:
      return name;
  }
}

bool IsPackedAs(const ColumnType& type, const PackedColumn& packed) {
  const auto is = [&](PackedType expected) { return packed.type == expected; };
  switch (type.kind) {
    case TypeKind::kInteger:
      return packed.value_bytes == type.size &&
             (is(PackedType::kTiny) || is(PackedType::kShort) || is(PackedType::kInt24) ||
              is(PackedType::kLong) || is(PackedType::kLongLong));
    case TypeKind::kBit:
      return is(PackedType::kBit) && packed.value_bytes == (type.size + 7) / 8;
    case TypeKind::kYear:
      return is(PackedType::kYear);
    case TypeKind::kFloat:
      return is(type.size == 4 ? PackedType::kFloat : PackedType::kDouble);
    case TypeKind::kDecimal:
      return is(PackedType::kDecimal) && packed.precision == type.size &&
             packed.scale == type.scale;
    case TypeKind::kDate:
      return is(PackedType::kDate);
    case TypeKind::kDatetime:
      return is(PackedType::kDatetime) && packed.scale == type.scale;
    case TypeKind::kTimestamp:
      return is(PackedType::kTimestamp) && packed.scale == type.scale;
    case TypeKind::kTime:
      return is(PackedType::kTime) && packed.scale == type.scale;
    case TypeKind::kChar:
    case TypeKind::kUuid:
    case TypeKind::kInet:
      return is(PackedType::kString);
    case TypeKind::kVarchar:
      return is(PackedType::kVarchar);
    case TypeKind::kText:
      return is(PackedType::kBlob);
    case TypeKind::kEnum:
      return is(PackedType::kEnum);
    case TypeKind::kSet:
      return is(PackedType::kSet);
    case TypeKind::kJson:
      return is(PackedType::kJson);
    case TypeKind::kGeometry:
      return is(PackedType::kGeometry);
    case TypeKind::kUnknown:
      break;
  }
  return false;
}

ColumnWriter::ColumnWriter(ColumnType type, Target target)
    : type_(std::move(type)),
      target_(target),
      wants_text_(target.type.id == TypeId::kText || target.type.id == TypeId::kVarchar) {
  if (type_.is_string() && !type_.is_binary() && target.type.id != TypeId::kBytea)
    converter_.emplace(type_.charset);
}

void ColumnWriter::AddNull(ColumnBuilder& out) const {
  if (target_.not_null || target_.is_key) {
    throw SqlError(SqlState::kNotNullViolation,
                   type_.has_date() ? "it is NOT NULL here, and got NULL or a zero date"
                                    : "it is NOT NULL here, and got NULL");
  }
  out.AppendNull();
}

void ColumnWriter::AddSelected(std::string_view text, ColumnBuilder& out) {
  const bool is_negative = text.starts_with('-');
  switch (type_.kind) {
    case TypeKind::kInteger:
    case TypeKind::kBit:
    case TypeKind::kYear:
      if (is_negative) return AddInteger(ParseSelected<int64_t>(text), out);
      return AddInteger(ParseSelected<uint64_t>(text), out);
    case TypeKind::kFloat:
      return AddFloat(ParseSelected<double>(text), out);
    case TypeKind::kDecimal:
      return AddDecimal(ParseNumeric(text, out.arena()), out);
    case TypeKind::kDate:
    case TypeKind::kDatetime:
    case TypeKind::kTimestamp:
      return AddMoment(ParseMoment(text), out);
    case TypeKind::kTime:
      return AddDuration(is_negative ? -ParseClock(text.substr(1)) : ParseClock(text), out);
    case TypeKind::kEnum:
    case TypeKind::kSet:
      return AddLabels(ParseSelected<uint64_t>(text), out);
    case TypeKind::kJson:
      return AddJson(text, out);
    case TypeKind::kUuid:
    case TypeKind::kInet:
      return AddIdentifier(Padded(text), out);
    default:
      return AddString(text, out);
  }
}

void ColumnWriter::AddPacked(const PackedColumn& packed, std::string_view bytes,
                             ColumnBuilder& out) {
  ByteReader in(bytes);
  switch (type_.kind) {
    case TypeKind::kInteger:
      if (type_.is_unsigned) return AddInteger(in.Little(bytes.size()), out);
      return AddInteger(in.SignedLittle(bytes.size()), out);
    case TypeKind::kBit:
      return AddInteger(in.Big(bytes.size()), out);
    case TypeKind::kYear:
      return AddInteger(bytes[0] == 0 ? 0 : 1900 + in.Byte(), out);
    case TypeKind::kFloat:
      if (type_.size == 8) return AddFloat(std::bit_cast<double>(in.Little(8)), out);
      return AddFloat(std::bit_cast<float>(static_cast<uint32_t>(in.Little(4))), out);
    case TypeKind::kDecimal:
      return AddDecimal(UnpackDecimal(bytes, packed.precision, packed.scale, out.arena()), out);
    case TypeKind::kDate:
      return AddMoment(UnpackDate(bytes), out);
    case TypeKind::kDatetime:
      return AddMoment(UnpackDatetime(bytes), out);
    case TypeKind::kTimestamp:
      return AddMoment(UnpackTimestamp(bytes), out);
    case TypeKind::kTime:
      return AddDuration(UnpackTime(bytes), out);
    case TypeKind::kEnum:
    case TypeKind::kSet:
      return AddLabels(in.Little(bytes.size()), out);
    case TypeKind::kJson:
      printed_.clear();
      AppendBinaryJson(bytes, printed_);
      return AddJson(printed_, out);
    case TypeKind::kUuid:
    case TypeKind::kInet:
      return AddIdentifier(Padded(bytes), out);
    default:
      return AddString(bytes, out);
  }
}

void ColumnWriter::AddInteger(Int128 value, ColumnBuilder& out) {
  switch (target_.type.id) {
    case TypeId::kBool:
      if (target_.is_key && value != 0 && value != 1)
        throw SqlError(SqlState::kNumericValueOutOfRange, "a boolean key must be 0 or 1");
      return out.Append(value != 0);
    case TypeId::kInt16:
      return out.Append(static_cast<int16_t>(value));
    case TypeId::kInt32:
      return out.Append(static_cast<int32_t>(value));
    case TypeId::kInt64:
      return out.Append(static_cast<int64_t>(value));
    case TypeId::kFloat32:
    case TypeId::kFloat64:
      return AddFloat(static_cast<double>(value), out);
    case TypeId::kBytea:
      scratch_.clear();
      for (uint32_t byte = (type_.size + 7) / 8; byte > 0; --byte)
        scratch_ += static_cast<char>(value >> (8 * (byte - 1)));
      return out.Append(out.arena().Copy(scratch_));
    default:
      return AddDecimal(Numeric::Small(value, 0), out);
  }
}

void ColumnWriter::AddFloat(double value, ColumnBuilder& out) const {
  value += 0.0;  // No query shows the sign of a zero, so the binlog must not either.
  if (target_.type.id == TypeId::kFloat32) return out.Append(static_cast<float>(value));
  out.Append(value);
}

void ColumnWriter::AddDecimal(const Numeric& value, ColumnBuilder& out) {
  if (!wants_text_) return out.Append(FitToModifier(value, target_.type.modifier, out.arena()));
  scratch_.clear();
  AppendNumeric(value, scratch_);
  AddText(scratch_, out);
}

void ColumnWriter::AddMoment(const Moment& moment, ColumnBuilder& out) {
  if (wants_text_) {
    scratch_.clear();
    AppendDate(moment.date, scratch_);
    if (type_.kind != TypeKind::kDate) AppendClock(moment.micros, type_.scale, scratch_ += ' ');
    return AddText(scratch_, out);
  }
  if (!IsRealDate(moment.date)) return AddNull(out);
  const int64_t days = DaysFromCivil(moment.date);
  if (target_.type.id == TypeId::kDate) return out.Append(static_cast<int32_t>(days));
  out.Append(days * kMicrosPerDay + moment.micros);
}

void ColumnWriter::AddDuration(int64_t micros, ColumnBuilder& out) {
  if (target_.type.id == TypeId::kInterval) return out.Append(Interval{micros, 0, 0});
  if (!wants_text_ && micros >= 0 && micros <= kMicrosPerDay) return out.Append(micros);
  scratch_.clear();
  AppendClock(micros, type_.scale, scratch_);
  if (wants_text_) return AddText(scratch_, out);
  throw SqlError(SqlState::kDatetimeFieldOverflow, scratch_ + " is not a time of day");
}

// An ENUM counts from 1, and keeps 0 for a value that was invalid. A SET has a bit for each label.
void ColumnWriter::AddLabels(uint64_t number, ColumnBuilder& out) {
  const bool is_enum = type_.kind == TypeKind::kEnum;
  if ((is_enum ? number : static_cast<uint64_t>(std::bit_width(number))) > type_.labels.size())
    throw SqlError(SqlState::kDataException, "it got a label that its definition does not have");
  if (number == 0) return AddText("", out);
  if (is_enum) return AddText(type_.labels[number - 1], out);
  scratch_.clear();
  for (; number != 0; number &= number - 1) {
    if (!scratch_.empty()) scratch_ += ',';
    scratch_ += type_.labels[std::countr_zero(number)];
  }
  AddText(scratch_, out);
}

// The binlog leaves out the zeros at the end of a BINARY.
std::string_view ColumnWriter::Padded(std::string_view bytes) {
  if (bytes.size() > type_.size) ThrowDamaged("a value is longer than its column");
  scratch_ = bytes;
  scratch_.resize(type_.size);
  return scratch_;
}

void ColumnWriter::AddString(std::string_view bytes, ColumnBuilder& out) {
  CheckValueSize(bytes.size());
  if (!converter_) {
    const bool is_padded = type_.kind == TypeKind::kChar && type_.is_binary();
    return out.Append(out.arena().Copy(is_padded ? Padded(bytes) : bytes));
  }
  const std::string_view text = converter_->Convert(bytes);
  if (target_.is_key && converter_->has_replaced()) {
    throw SqlError(SqlState::kCharacterNotInRepertoire,
                   "a key has NUL, or bytes that are no character");
  }
  if (target_.type.id == TypeId::kJsonb) return AddJson(text, out);
  AddText(type_.kind == TypeKind::kChar ? Char{text}.trimmed() : text, out);
}

// MySQL keeps no text of its JSON, so ours is jsonb's.
void ColumnWriter::AddJson(std::string_view text, ColumnBuilder& out) {
  CheckValidText(text);
  jsonb_.Clear();
  ParseJsonb(WithoutEscapedNul(text, scratch_), jsonb_);
  const Jsonb value = jsonb_.Finish(out.arena());
  if (target_.type.id == TypeId::kJsonb) return out.Append(value.bytes);
  scratch_.clear();
  AppendJsonb(value, scratch_);
  out.Append(out.arena().Copy(scratch_));
}

void ColumnWriter::AddIdentifier(std::string_view bytes, ColumnBuilder& out) {
  printed_.clear();
  if (type_.kind == TypeKind::kUuid) {
    if (!wants_text_) return out.Append(out.arena().Copy(bytes));
    AppendUuid(Uuid{bytes}, printed_);
  } else {
    const Inet address = MakeInet(bytes, static_cast<int>(8 * bytes.size()), out.arena());
    if (!wants_text_) return out.Append(address.bytes);
    AppendInetHost(address, printed_);
  }
  AddText(printed_, out);
}

void ColumnWriter::AddText(std::string_view text, ColumnBuilder& out) const {
  if (wants_text_ && target_.type.modifier < 0) return out.Append(out.arena().Copy(text));
  ParseText(text, out);
}

}  // namespace freshet::mysql
