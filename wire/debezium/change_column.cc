#include "wire/debezium/change_column.h"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <utility>

#include "sql/types/array.h"
#include "sql/types/byte_strings.h"
#include "sql/types/datetime_text.h"
#include "sql/types/text_format.h"
#include "sql/types/time_of_day.h"
#include "wire/debezium/event.h"
#include "wire/formats/debezium_infinity.h"
#include "wire/formats/java_values.h"
#include "wire/formats/json_lookup.h"
#include "wire/formats/json_nested.h"
#include "wire/formats/twos_complement.h"

namespace freshet {
namespace {

using Meaning = ConnectSchema::Kind;

constexpr size_t kLongestPlaceholderString = 128;

// An element is copied as soon as it is converted, so what its column keeps past this is waste.
constexpr size_t kKeptElementBytes = size_t{64} << 10;

constexpr int32_t kUnixEpochDays = kUnixEpochMicros / kMicrosPerDay;
constexpr int32_t kMillisPrecision = 3;

int64_t TicksOf(const JsonValue& number) {
  if (number.kind == JsonValue::Kind::kInteger) return number.integer;
  const char* end = number.text.data() + number.text.size();
  int64_t ticks = 0;
  const auto [stop, error] = std::from_chars(number.text.data(), end, ticks);
  if (error != std::errc()) ThrowMisfit("it is out of range");
  if (stop != end) ThrowMisfit("it is not a whole number");
  return ticks;
}

int64_t TicksToMicros(int64_t ticks, TickUnit unit) {
  constexpr auto kNanosPerMicro = static_cast<int64_t>(TickUnit::kMicros);
  if (unit == TickUnit::kNanos)
    return ticks / kNanosPerMicro + ticks % kNanosPerMicro / (kNanosPerMicro / 2);
  int64_t micros = 0;
  if (__builtin_mul_overflow(ticks, static_cast<int64_t>(unit) / kNanosPerMicro, &micros))
    ThrowMisfit("it is out of range");
  return micros;
}

Date DateOfTicks(int64_t days) {
  if (const std::optional<Date> infinite = DebeziumInfiniteDate(days)) return *infinite;
  if (!std::in_range<int32_t>(days) || !IsDateInRange(days + kUnixEpochDays))
    ThrowMisfit("date out of range");
  return {static_cast<int32_t>(days + kUnixEpochDays)};
}

Time TimeOfTicks(int64_t ticks, TickUnit unit) {
  const int64_t micros = TicksToMicros(ticks, unit);
  if (micros < 0 || micros > kMicrosPerDay) ThrowMisfit("it is not within a day");
  return {micros};
}

Timestamp TimestampOfTicks(int64_t ticks, TickUnit unit) {
  if (const auto infinite = DebeziumInfiniteTimestamp(ticks, static_cast<int64_t>(unit)))
    return *infinite;
  return TimestampFromUnixMicros(TicksToMicros(ticks, unit));
}

bool IsTemporal(Meaning meaning) {
  return meaning >= Meaning::kDate && meaning <= Meaning::kInterval;
}

bool IsDecimal(Meaning meaning) {
  return meaning == Meaning::kDecimal || meaning == Meaning::kVariableDecimal;
}

// A date is a timestamp too, and MySQL's `time` is an interval.
bool CanHoldTemporal(TypeId id, Meaning meaning) {
  switch (id) {
    case TypeId::kDate:
      return meaning == Meaning::kDate;
    case TypeId::kTime:
      return meaning == Meaning::kTime;
    case TypeId::kInterval:
      return meaning == Meaning::kTime || meaning == Meaning::kInterval;
    default:
      return meaning != Meaning::kTime && meaning != Meaning::kInterval;
  }
}

// Takes the names that Debezium gives the special values, too.
Numeric ParseDecimalText(std::string_view text, Arena& arena) {
  if (text == "POSITIVE_INFINITY") return Numeric::Infinity();
  if (text == "NEGATIVE_INFINITY") return Numeric::Infinity(/*negative=*/true);
  return ParseNumeric(text, arena);
}

// Whether base64 cannot be meant.
bool IsSurelyDecimalText(std::string_view text) {
  return text == "NAN" || text == "NaN" || text.find_first_of(".-_") != std::string_view::npos;
}

}  // namespace

ChangeColumn::ChangeColumn(Type type, std::optional<TimestampUnit> unit)
    : type_(type), unit_(unit), plain_(type, unit) {
  if (type.id == TypeId::kArray) element_ = std::make_unique<ChangeColumn>(ElementType(type), unit);
}

bool ChangeColumn::IsPlaceholder(const JsonValue& value, const ConnectSchema& schema) {
  if (value.text[0] == '[') return IsPlaceholderArray({value.text}, schema.Element());
  if (!value.is_string()) return IsUnavailableText(value.text);
  return value.text.size() <= kLongestPlaceholderString && IsUnavailableText(TextOf(value));
}

// It has the placeholder as its only element, or a number for each of the placeholder's bytes.
bool ChangeColumn::IsPlaceholderArray(Json array, const ConnectSchema& element) {
  JsonCursor cursor(array);
  if (!cursor.Next()) return false;
  const JsonValue first = ScanValid(cursor.value());
  if (first.is_string() && (first.unquoted() == kUnavailableUuid || IsUnavailable(first, element)))
    return !cursor.Next();

  ChangeColumn& reader = element_ ? *element_ : *this;
  bool has_next = true;
  for (const char byte : kUnavailableValue) {
    if (!has_next || !reader.IsNumber(ScanValid(cursor.value()), element, byte)) return false;
    has_next = cursor.Next();
  }
  return !has_next;
}

bool ChangeColumn::IsNumber(const JsonValue& value, const ConnectSchema& schema, int number) {
  if (value.kind == JsonValue::Kind::kInteger) return value.integer == number;
  if (value.kind == JsonValue::Kind::kNull) return false;
  if (!value.is_number() && type_.id != TypeId::kNumeric && !IsDecimal(schema.kind)) return false;
  return Compare(ToNumeric(value, schema), Numeric::FromInt64(number)) == 0;
}

void ChangeColumn::Append(const JsonValue& value, const ConnectSchema& schema) {
  if (value.kind == JsonValue::Kind::kNull) return builder().AppendNull();
  switch (type_.id) {
    case TypeId::kDate:
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
    case TypeId::kInterval:
      if (IsDecimal(schema.kind)) ThrowMisfit("its schema says that it is a decimal");
      if (IsTemporal(schema.kind) && !CanHoldTemporal(type_.id, schema.kind))
        ThrowMisfit("its schema says that it is another kind of date or time");
      return value.is_number() ? AppendTicks(value, schema) : AppendIsoText(value);
    case TypeId::kNumeric:
      return builder().Append(
          FitToModifier(ToNumeric(value, schema), type_.modifier, builder().arena()));
    case TypeId::kBytea:
      return builder().Append(ToBytes(value, schema));
    case TypeId::kArray:
      return AppendArray(value, schema);
    default:
      return AppendOther(value, schema);
  }
}

void ChangeColumn::AppendOther(const JsonValue& value, const ConnectSchema& schema) {
  if (IsDecimal(schema.kind) ||
      (IsTemporal(schema.kind) && value.is_number() && IsCharacterType(type_.id)))
    return AppendSpelled(value, schema);
  if (schema.kind == Meaning::kBytes && !IsCharacterType(type_.id))
    ThrowMisfit("its schema says that it is bytes");
  if (value.is_string() && (type_.id == TypeId::kJson || type_.id == TypeId::kJsonb))
    return ParseText(TextOf(value), builder());
  plain_.Append(value);
}

// For a column of another type than the value's, which gets it as PostgreSQL would print it.
void ChangeColumn::AppendSpelled(const JsonValue& value, const ConnectSchema& schema) {
  std::string& text = scratch_;
  if (IsDecimal(schema.kind)) {
    const Numeric number = ToNumeric(value, schema);
    text.clear();
    AppendNumeric(number, text);
    return plain_.Append({.kind = JsonValue::Kind::kNumber, .text = text});
  }
  text.clear();
  const int64_t ticks = TicksOf(value);
  if (schema.kind == Meaning::kDate) {
    AppendDate(DateOfTicks(ticks), text);
  } else if (schema.kind == Meaning::kTimestamp) {
    AppendTimestamp(TimestampOfTicks(ticks, UnitOf(schema)), text);
  } else {
    AppendInterval({.micros = TicksToMicros(ticks, UnitOf(schema))}, text);
  }
  ParseText(text, builder());
}

void ChangeColumn::AppendArray(const JsonValue& value, const ConnectSchema& schema) {
  if (value.text[0] != '[') ThrowMisfit("it is not an array");
  ColumnBuilder& elements = element_->builder();
  cells_.Clear();
  for (JsonCursor cursor({value.text}); cursor.Next();) {
    const JsonValue element = ScanValid(cursor.value());
    if (element.kind == JsonValue::Kind::kNull) {
      cells_.AddNull();
      continue;
    }
    if (element.text[0] == '[') ThrowMisfit("Debezium's arrays have one dimension");
    if (elements.arena().bytes() > kKeptElementBytes) elements.arena() = Arena();
    elements.Truncate(0);
    element_->Append(element, schema.Element());
    VisitPhysical(elements.type().id, [&]<typename T>(std::type_identity<T>) {
      // An empty extension lies just past the row that was added.
      cells_.AddValue(*std::prev(elements.Extend<T>(0).data()));
    });
  }
  builder().Append(MakeArray(cells_, builder().arena()).bytes);
}

void ChangeColumn::AppendTicks(const JsonValue& value, const ConnectSchema& schema) {
  const int64_t ticks = TicksOf(value);
  if (type_.id == TypeId::kDate) return builder().Append(DateOfTicks(ticks));
  if (schema.kind == Meaning::kDate) return builder().Append(DateToTimestamp(DateOfTicks(ticks)));

  const TickUnit unit = UnitOf(schema);
  if (type_.id == TypeId::kTime) {
    builder().Append(FitToModifier(TimeOfTicks(ticks, unit), type_.modifier));
  } else if (type_.id == TypeId::kInterval) {
    builder().Append(FitToModifier(Interval{.micros = TicksToMicros(ticks, unit)}, type_.modifier));
  } else {
    builder().Append(FitToModifier(TimestampOfTicks(ticks, unit), type_.modifier));
  }
}

TickUnit ChangeColumn::UnitOf(const ConnectSchema& schema) const {
  if (schema.unit) return *schema.unit;
  if (type_.id == TypeId::kInterval) return TickUnit::kMicros;
  if (unit_ && type_.id != TypeId::kTime) {
    return static_cast<TickUnit>(static_cast<int32_t>(*unit_) *
                                 static_cast<int32_t>(TickUnit::kMicros));
  }
  if (schema.kind != Meaning::kUnknown)
    ThrowMisfit("its schema names no unit; for a timestamp, set the table's timestamp.unit");
  const bool is_coarse = type_.modifier >= 0 && type_.modifier <= kMillisPrecision;
  return is_coarse ? TickUnit::kMillis : TickUnit::kMicros;
}

// Java puts a plus before a year of five digits, and Debezium a Z after a date.
void ChangeColumn::AppendIsoText(const JsonValue& value) {
  if (!value.is_string() || type_.id == TypeId::kTime || type_.id == TypeId::kInterval)
    return plain_.Append(value);
  std::string_view text = TextOf(value);
  if (text.starts_with('+')) text.remove_prefix(1);
  if (text.ends_with('Z')) text.remove_suffix(1);
  if (type_.id == TypeId::kDate) return builder().Append(ParseDate(text, DateSyntax::kStrict));
  builder().Append(FitToModifier(ParseTimestamp(text, DateSyntax::kStrict), type_.modifier));
}

// A large result points into the column's arena.
Numeric ChangeColumn::ToNumeric(const JsonValue& value, const ConnectSchema& schema) {
  Arena& arena = builder().arena();
  if (value.is_number()) return ParseNumeric(value.text, arena);
  if (!value.is_string()) {
    const std::optional<int32_t> scale = Int32Of(MemberOf({value.text}, "scale"));
    const JsonValue unscaled = ScanValid(MemberOf({value.text}, "value"));
    if (!scale || !unscaled.is_string()) ThrowMisfit("it is not a number");
    return ToUnscaled(unscaled, *scale);
  }
  if (schema.kind == Meaning::kDecimal) return ToUnscaled(value, schema.scale);
  if (schema.kind == Meaning::kBytes) ThrowMisfit("its schema says that it is bytes");

  const std::string_view text = TextOf(value);
  if (schema.kind != Meaning::kUnknown || IsSurelyDecimalText(text))
    return ParseDecimalText(text, arena);
  if (type_.modifier >= 0) return ToUnscaled(value, NumericScale(type_.modifier));
  if (text.find_first_not_of("0123456789") != std::string_view::npos) {
    ThrowMisfit(
        "a decimal in base64 needs a scale; declare the column as numeric(p,s), as it is upstream");
  }
  return ParseNumeric(text, arena);
}

Numeric ChangeColumn::ToUnscaled(const JsonValue& base64, int32_t scale) {
  const std::string_view text = TextOf(base64);
  if (text.empty() || text.size() % 4 != 0) {
    ThrowMisfit(
        "it is not a decimal in base64; for whole numbers that come as text, declare the column "
        "as numeric, without a scale");
  }
  Arena& arena = builder().arena();
  return NumericFromTwosComplement(DecodeBase64(text, arena).bytes, scale, arena);
}

// binary.handling.mode can make bytes a string in hex or in either alphabet of base64, and the
// schema does not say which.
std::string_view ChangeColumn::ToBytes(const JsonValue& value, const ConnectSchema& schema) {
  if (!value.is_string()) ThrowMisfit("bytes are written as a string in base64");
  std::string_view text = TextOf(value);
  const bool may_be_hex = schema.kind == Meaning::kString && !text.empty() &&
                          text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  if (may_be_hex) {
    if (text.size() % 4 == 0)
      ThrowMisfit("it may be hex or base64; set the connector's binary.handling.mode to bytes");
    return DecodeHex(text, builder().arena()).bytes;
  }
  if (text.find('-') != std::string_view::npos || text.find('_') != std::string_view::npos) {
    scratch_ = text;
    std::ranges::replace(scratch_, '-', '+');
    std::ranges::replace(scratch_, '_', '/');
    text = scratch_;
  }
  return DecodeBase64(text, builder().arena()).bytes;
}

std::string_view ChangeColumn::TextOf(const JsonValue& value) {
  if (value.kind == JsonValue::Kind::kString) return value.unquoted();
  unescaped_.clear();
  if (!AppendUnescaped(value.unquoted(), unescaped_))
    ThrowMisfit("it holds half of a surrogate pair");
  if (unescaped_.find('\0') != std::string::npos) ThrowMisfit("text cannot hold \\u0000");
  return unescaped_;
}

}  // namespace freshet
