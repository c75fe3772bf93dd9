#include "wire/formats/json_column.h"

#include <algorithm>
#include <utility>

#include "sql/types/byte_strings.h"
#include "sql/types/datetime_text.h"
#include "sql/types/nested.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"
#include "sql/types/utf8.h"
#include "wire/formats/java_json.h"
#include "wire/formats/java_values.h"
#include "wire/formats/json_nested.h"

namespace freshet {
namespace {

using Kind = JsonValue::Kind;

// The value as a number, if it is one, with or without quotes.
std::optional<JsonValue> AsNumber(const JsonValue& value, std::string_view text) {
  if (value.is_number()) return value;
  if (text.empty()) return std::nullopt;
  JsonValue number;
  const char* end = text.data() + text.size();
  if (ScanNumber(text.data(), end, number) != end) return std::nullopt;
  return number;
}

// Takes any spelling of a whole number, such as 5.0, 1e3 or +07.
std::optional<int64_t> ParseWholeNumber(std::string_view text) {
  Arena arena;
  Numeric number{};
  try {
    number = ParseNumeric(text, arena);
  } catch (const SqlError& error) {
    if (error.state() == SqlState::kNumericValueOutOfRange) return std::nullopt;
    ThrowMisfit("it is not a number");
  }
  if (!number.is_finite() || Compare(Truncate(number, 0, arena), number) != 0)
    ThrowMisfit("it is not a whole number");
  return NumericToInt64(number);
}

int64_t TruncatedNumber(std::string_view text) {
  Arena arena;
  std::optional<int64_t> whole;
  try {
    whole = NumericToInt64(Truncate(ParseNumeric(text, arena), 0, arena));
  } catch (const SqlError&) {
    // Its exponent is beyond any numeric's.
  }
  if (!whole) ThrowMisfit("it is out of range");
  return *whole;
}

Timestamp TimestampFromNumber(const JsonValue& number, TimestampUnit unit) {
  const auto unit_micros = static_cast<int64_t>(unit);
  int64_t product = 0;
  if (number.kind == Kind::kInteger &&
      !__builtin_mul_overflow(number.integer, unit_micros, &product))
    return TimestampFromUnixMicros(product);

  Arena arena;
  const Numeric count = ParseNumeric(number.text, arena);
  const auto micros = NumericToInt64(Multiply(count, Numeric::FromInt64(unit_micros), arena));
  if (!micros) ThrowMisfit("timestamp out of range");
  return TimestampFromUnixMicros(*micros);
}

// 12:30, 12:30:15 or 12:30:15.5, perhaps with Z. PostgreSQL would drop any other offset.
bool IsPlainTime(std::string_view text) {
  if (text.ends_with('Z')) text.remove_suffix(1);
  const std::string_view whole = text.substr(0, text.find('.'));
  const auto colons = std::ranges::count(whole, ':');
  return text.find_first_not_of("0123456789:.") == std::string_view::npos &&
         (colons == 2 || (colons == 1 && whole == text));
}

}  // namespace

void ThrowMisfit(std::string cause) { throw SqlError(SqlState::kDataException, std::move(cause)); }

Timestamp ParseMessageTimestamp(std::string_view text, std::optional<TimestampUnit> unit) {
  const std::optional<JsonValue> number = AsNumber({}, text);
  // Parsing converts an offset to UTC, which is what both types hold.
  if (!number) return ParseTimestamp(text, DateSyntax::kStrict);
  if (!unit) {
    ThrowMisfit(
        "a bare number needs a unit; set the source's timestamp.unit to 'seconds', 'millis' or "
        "'micros'");
  }
  return TimestampFromNumber(*number, *unit);
}

JsonColumn::JsonColumn(Type type, std::optional<TimestampUnit> unit, std::optional<JavaStyle> java)
    : builder_(type),
      unit_(unit),
      java_(java),
      nested_(IsNested(type.id) ? std::make_unique<JsonNested>(type, unit, java) : nullptr) {}

JsonColumn::JsonColumn(JsonColumn&& other) noexcept = default;
JsonColumn::~JsonColumn() = default;

void JsonColumn::Convert(const JsonValue& value) {
  if (value.kind == Kind::kNull) return builder_.AppendNull();
  if (java_ && nested_ == nullptr) return ConvertAsJava(value);
  const Type type = builder_.type();
  if (type.id == TypeId::kText || type.id == TypeId::kVarchar)
    return builder_.Append(builder_.arena().Copy(FitVarchar(TextOf(value), type.modifier)));
  if (nested_ != nullptr) return builder_.Append(nested_->Convert({value.text}, builder_.arena()));
  if (type.id == TypeId::kJson || type.id == TypeId::kJsonb) return ParseText(value.text, builder_);
  if (value.kind == Kind::kNested && type.id != TypeId::kChar)
    ThrowMisfit("it is an object or an array");
  ConvertScalar(value);
}

void JsonColumn::ConvertAsJava(const JsonValue& value) {
  const TypeId id = builder_.type().id;
  if (value.kind == Kind::kInteger && (id == TypeId::kInt16 || id == TypeId::kInt32))
    return AddCheckedInteger(value.integer, builder_);
  if (value.kind == Kind::kNumber && (id == TypeId::kInt32 || id == TypeId::kInt64))
    return AddCheckedInteger(TruncatedNumber(value.text), builder_);
  if (id == TypeId::kTimestamp || id == TypeId::kTimestampTz) return AppendTimestamp(value);
  if (id == TypeId::kBytea && !value.is_string()) return ConvertScalar(value);
  if (value.kind != Kind::kNested) return ParseJavaValue(TextOf(value), *java_, builder_);

  if (!IsCharacterType(id) && id != TypeId::kBool) ThrowMisfit("it is an object or an array");
  unescaped_.clear();
  AppendCompactJson({value.text}, unescaped_);
  ParseJavaValue(unescaped_, *java_, builder_);
}

const PartMisfit* JsonColumn::ForgivenPart(const JsonValue& value) const {
  return nested_ != nullptr && value.kind == Kind::kNested ? nested_->forgiven() : nullptr;
}

void JsonColumn::ConvertScalar(const JsonValue& value) {
  switch (builder_.type().id) {
    case TypeId::kInt16:
      return AppendInteger<int16_t>(value);
    case TypeId::kInt32:
      return AppendInteger<int32_t>(value);
    case TypeId::kInt64:
      return AppendInteger<int64_t>(value);
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return AppendTimestamp(value);
    case TypeId::kDate:
      if (!value.is_string()) ThrowMisfit("a date is written as a string, such as \"2024-03-01\"");
      return builder_.Append(ParseDate(TextOf(value), DateSyntax::kStrict));
    case TypeId::kInterval:
      if (AsNumber(value, TextOf(value)))
        ThrowMisfit("an interval needs a unit, as in \"5 seconds\"");
      return ParseText(TextOf(value), builder_);
    case TypeId::kTime:
      if (!IsPlainTime(TextOf(value)))
        ThrowMisfit("a time is written as \"12:30:15\", without an offset");
      return ParseText(TextOf(value), builder_);
    case TypeId::kBytea:
      if (!value.is_string()) ThrowMisfit("bytes are written as a string in base64");
      return builder_.Append(DecodeBase64(TextOf(value), builder_.arena()).bytes);
    case TypeId::kUuid:
      if (!value.is_string()) ThrowMisfit("a uuid is written as a string");
      return ParseText(TextOf(value), builder_);
    default:
      return ParseText(TextOf(value), builder_);
  }
}

template <typename Integer>
void JsonColumn::AppendInteger(const JsonValue& value) {
  const std::string_view text = TextOf(value);
  const std::optional<JsonValue> number = AsNumber(value, text);
  const std::optional<int64_t> whole =
      number && number->kind == Kind::kInteger ? number->integer : ParseWholeNumber(text);
  if (!whole || !std::in_range<Integer>(*whole)) ThrowMisfit("it is out of range");
  builder_.Append(static_cast<Integer>(*whole));
}

Timestamp JsonColumn::ToTimestamp(const JsonValue& value) {
  const Type type = builder_.type();
  if (java_) return ParseJavaTimestamp(TextOf(value), type, java_->iso_timestamps);
  return FitToModifier(value.is_number() && unit_ ? TimestampFromNumber(value, *unit_)
                                                  : ParseMessageTimestamp(TextOf(value), unit_),
                       type.modifier);
}

// The busier a topic, the more of its neighbouring records carry the same time.
void JsonColumn::AppendTimestamp(const JsonValue& value) {
  if (value.text != last_timestamp_text_) {
    last_timestamp_ = ToTimestamp(value);
    last_timestamp_text_ = value.text;
  }
  builder_.Append(last_timestamp_);
}

std::string_view JsonColumn::TextOf(const JsonValue& value) {
  if (value.kind == Kind::kString) return value.unquoted();
  if (value.kind != Kind::kEscapedString) return value.text;
  unescaped_.clear();
  if (!AppendUnescaped(value.unquoted(), unescaped_))
    ThrowMisfit("it holds half of a surrogate pair");
  if (unescaped_.find('\0') != std::string::npos) ThrowMisfit("text cannot hold \\u0000");
  return unescaped_;
}

}  // namespace freshet
