#include "wire/avro/avro_column.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "sql/types/byte_strings.h"
#include "sql/types/nested.h"
#include "sql/types/scalar_text.h"
#include "sql/types/text_format.h"
#include "sql/types/time_of_day.h"
#include "sql/types/utf8.h"
#include "wire/avro/avro_meanings.h"
#include "wire/avro/avro_nested.h"
#include "wire/avro/avro_text.h"
#include "wire/formats/json_column.h"

namespace freshet {
namespace {

bool IsAvroInteger(const AvroValue& value) {
  return value.kind == AvroKind::kInt || value.kind == AvroKind::kLong;
}

bool IsAvroFloat(const AvroValue& value) {
  return value.kind == AvroKind::kFloat || value.kind == AvroKind::kDouble;
}

bool IsAvroBinary(const AvroValue& value) {
  return value.kind == AvroKind::kBytes || value.kind == AvroKind::kFixed;
}

double WidenAvroFloat(const AvroValue& value) {
  return value.kind == AvroKind::kFloat ? value.as_float<float>() : value.as_float<double>();
}

bool HoldsAnyText(TypeId type) {
  return type == TypeId::kText || type == TypeId::kVarchar || type == TypeId::kChar;
}

// Whether a float prints as the number that `text` spells, as the real nearest to 0.1 does.
template <typename Float>
bool PrintsAs(Float value, std::string_view text) {
  std::string printed;
  if constexpr (std::is_same_v<Float, float>) {
    AppendFloat32(value, printed);
  } else {
    AppendFloat64(value, printed);
  }
  Arena arena;
  return Compare(ParseNumeric(printed, arena), ParseNumeric(text, arena)) == 0;
}

}  // namespace

AvroColumn::AvroColumn(Type type, std::optional<TimestampUnit> unit, const AvroNode* original)
    : text_column_(type, unit),
      unit_(unit),
      nested_(IsNested(type.id) ? std::make_unique<AvroNested>(type, unit, original) : nullptr) {}

AvroColumn::AvroColumn(AvroColumn&& other) noexcept = default;
AvroColumn::~AvroColumn() = default;

void AvroColumn::ForgetSchemas() {
  if (nested_ != nullptr) nested_->ForgetSchemas();
}

void AvroColumn::Convert(const AvroValue& value) {
  ColumnBuilder& out = builder();
  if (value.is_null()) return out.AppendNull();
  if (ConvertDirectly(value)) return;

  const TypeId type = out.type().id;
  if (nested_ != nullptr) return out.Append(nested_->Convert(value, out.arena()));
  if (type == TypeId::kJson || type == TypeId::kJsonb) return AppendJson(value);
  if (value.kind == AvroKind::kString || value.kind == AvroKind::kEnum || HoldsAnyText(type))
    return text_column_.Append(TextOf(value));
  ThrowMisfit(fmt::format("it is of Avro's type {}", AvroKindName(value.kind)));
}

// False if there is no way but through text, if even that.
bool AvroColumn::ConvertDirectly(const AvroValue& value) {
  const Type type = builder().type();
  const AvroMeaning meaning = value.node->meaning;
  Arena& arena = builder().arena();
  switch (type.id) {
    case TypeId::kBool:
      if (value.kind != AvroKind::kBoolean && !IsAvroInteger(value)) return false;
      if (value.integer != 0 && value.integer != 1) ThrowMisfit("it is neither 0 nor 1");
      return Put(value.integer != 0);
    case TypeId::kInt16:
      return AppendInteger<int16_t>(value);
    case TypeId::kInt32:
      return AppendInteger<int32_t>(value);
    case TypeId::kInt64:
      return AppendInteger<int64_t>(value);
    case TypeId::kFloat32:
      return AppendFloat<float>(value);
    case TypeId::kFloat64:
      return AppendFloat<double>(value);
    case TypeId::kNumeric:
      return AppendDecimal(value);
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return AppendTimestamp(value);
    case TypeId::kDate:
      return meaning == AvroMeaning::kDate && Put(AvroToDate(value));
    case TypeId::kTime:
      return meaning == AvroMeaning::kTime && Put(FitToModifier(AvroToTime(value), type.modifier));
    case TypeId::kInterval:
      return IsAvroInterval(meaning) && Put(FitToModifier(AvroToInterval(value), type.modifier));
    case TypeId::kBytea:
      return (IsAvroBinary(value) || value.kind == AvroKind::kString) &&
             Put(arena.Copy(value.bytes));
    case TypeId::kUuid:
      return IsAvroBinary(value) && value.bytes.size() == kUuidBytes &&
             (meaning == AvroMeaning::kUuid || meaning == AvroMeaning::kNone) &&
             Put(arena.Copy(value.bytes));
    case TypeId::kText:
    case TypeId::kVarchar:
      if (value.kind != AvroKind::kEnum && (value.kind != AvroKind::kString || value.has_nul))
        return false;
      return Put(arena.Copy(FitVarchar(TextOf(value), type.modifier)));
    default:
      return false;
  }
}

// A date or time gives its count, as it does to a reader that does not know its logical type.
template <typename Integer>
bool AvroColumn::AppendInteger(const AvroValue& value) {
  std::optional<int64_t> whole = value.integer;
  if (IsAvroFloat(value)) {
    const double number = WidenAvroFloat(value);
    if (std::trunc(number) != number) ThrowMisfit("it is not a whole number");
    if (number < -0x1p63 || number >= 0x1p63) ThrowMisfit("it is out of range");
    whole = static_cast<int64_t>(number);
  } else if (IsAvroDecimal(value.node->meaning)) {
    Arena arena;
    const Numeric number = AvroToNumeric(value, arena);
    if (Compare(Truncate(number, 0, arena), number) != 0) ThrowMisfit("it is not a whole number");
    whole = NumericToInt64(number);
  } else if (!IsAvroInteger(value) && value.kind != AvroKind::kBoolean) {
    return false;
  }
  if (!whole || !std::in_range<Integer>(*whole)) ThrowMisfit("it is out of range");
  return Put(static_cast<Integer>(*whole));
}

template <typename Float>
bool AvroColumn::AppendFloat(const AvroValue& value) {
  if (IsAvroInteger(value)) return Put(static_cast<Float>(value.integer));
  if (IsAvroFloat(value)) {
    const double number = WidenAvroFloat(value);
    const auto narrowed = static_cast<Float>(number);
    if (narrowed == number || std::isnan(number)) return Put(narrowed);
  } else if (!IsAvroDecimal(value.node->meaning)) {
    return false;
  }
  const std::string_view text = TextOf(value);
  const auto nearest =
      static_cast<Float>(std::is_same_v<Float, float> ? ParseFloat32(text) : ParseFloat64(text));
  if (!PrintsAs(nearest, text)) ThrowMisfit("it would lose digits");
  return Put(nearest);
}

bool AvroColumn::AppendDecimal(const AvroValue& value) {
  Arena& arena = builder().arena();
  Numeric number{};
  if (IsAvroDecimal(value.node->meaning)) {
    number = AvroToNumeric(value, arena);
  } else if (IsAvroInteger(value)) {
    number = Numeric::FromInt64(value.integer);
  } else if (IsAvroFloat(value)) {
    number = ParseNumeric(TextOf(value), arena);
  } else {
    return false;
  }
  return Put(FitToModifier(number, builder().type().modifier, arena));
}

bool AvroColumn::AppendTimestamp(const AvroValue& value) {
  const AvroMeaning meaning = value.node->meaning;
  Timestamp timestamp{};
  if (IsAvroTimestamp(meaning)) {
    timestamp = AvroToTimestamp(value);
  } else if (meaning == AvroMeaning::kDate) {
    timestamp = DateToTimestamp(AvroToDate(value));
  } else if (meaning != AvroMeaning::kNone || !(IsAvroInteger(value) || IsAvroFloat(value))) {
    return false;
  } else if (int64_t micros = 0;
             unit_ && IsAvroInteger(value) &&
             !__builtin_mul_overflow(value.integer, static_cast<int64_t>(*unit_), &micros)) {
    timestamp = TimestampFromUnixMicros(micros);
  } else {
    text_column_.Append(TextOf(value));  // It takes fractions, and asks for the unit.
    return true;
  }
  return Put(FitToModifier(timestamp, builder().type().modifier));
}

void AvroColumn::AppendJson(const AvroValue& value) {
  if (value.node->meaning == AvroMeaning::kJson) return text_column_.Append(value.bytes);
  text_.clear();
  AppendAvroJson(value, text_);
  ParseText(text_, builder());
}

std::string_view AvroColumn::TextOf(const AvroValue& value) {
  if (value.kind == AvroKind::kString) return value.bytes;
  if (value.kind == AvroKind::kEnum) return value.node->symbols[static_cast<size_t>(value.integer)];
  text_.clear();
  AppendAvroText(value, text_);
  return text_;
}

}  // namespace freshet
