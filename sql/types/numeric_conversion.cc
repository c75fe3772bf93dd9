// Numerics to and from digits, text, integers and floats.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "sql/types/numeric.h"
#include "sql/types/scalar_text.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

constexpr int32_t kInt64Digits = 18;  // Any number of so many digits fits.
constexpr int64_t kMaxExponent = std::numeric_limits<int32_t>::max() / 2 - 1;

[[noreturn]] void ThrowOverflow() {
  throw SqlError(SqlState::kNumericValueOutOfRange, "value overflows numeric format");
}

[[noreturn]] void ThrowSyntax(std::string_view text) {
  throw SqlError(SqlState::kInvalidTextRepresentation,
                 fmt::format("invalid input syntax for type numeric: \"{}\"", text));
}

// Writes backwards from `end`, and returns the start.
char* WriteDigits(UInt128 magnitude, char* end) {
  // Dividing 128 bits is slow, so it is done once for many digits.
  constexpr auto kGroup = static_cast<uint64_t>(kPowersOfTen[kInt64Digits]);
  for (; magnitude >= kGroup; magnitude /= kGroup) {
    auto group = static_cast<uint64_t>(magnitude % kGroup);
    for (int i = 0; i < kInt64Digits; ++i, group /= 10)
      *--end = static_cast<char>('0' + group % 10);
  }
  for (auto rest = static_cast<uint64_t>(magnitude); rest != 0; rest /= 10)
    *--end = static_cast<char>('0' + rest % 10);
  return end;
}

std::optional<Int128> SmallFromDigits(std::string_view digits, size_t zeros) {
  if (digits.size() + zeros > kMaxPowerOfTen + 1) return std::nullopt;
  Int128 value = 0;
  for (const char digit : digits) {
    if (__builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, digit - '0', &value))
      return std::nullopt;
  }
  if (__builtin_mul_overflow(value, kPowersOfTen[zeros], &value)) return std::nullopt;
  return value;
}

// A sign, and a few digits with perhaps a point among them: what nearly all data looks like.
std::optional<Numeric> ParseShortDecimal(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  if (text.empty() || text.size() > kInt64Digits || text == ".") return std::nullopt;
  int64_t coefficient = 0;
  std::optional<size_t> scale;
  for (size_t i = 0; i < text.size(); ++i) {
    if (IsDigit(text[i])) {
      coefficient = coefficient * 10 + (text[i] - '0');
    } else if (text[i] == '.' && !scale) {
      scale = text.size() - i - 1;
    } else {
      return std::nullopt;
    }
  }
  return Numeric::Small(negative ? -coefficient : coefficient,
                        static_cast<int32_t>(scale.value_or(0)));
}

int64_t ParseExponent(TextScanner& scanner, std::string_view text) {
  if (!scanner.Take('e') && !scanner.Take('E')) return 0;
  const bool negative = scanner.TakeSign();
  const std::string_view digits = scanner.TakeDigits();
  if (digits.empty()) ThrowSyntax(text);
  const std::optional<int64_t> exponent = DigitsValue(digits);
  if (!exponent || *exponent > kMaxExponent) ThrowOverflow();
  return negative ? -*exponent : *exponent;
}

// When a float holds both the coefficient and the power of ten exactly, one division rounds right.
template <typename Float>
std::optional<Float> DivideExactly(const Numeric& value, int32_t max_exact_power) {
  if (!value.is_small() || value.scale > max_exact_power ||
      Magnitude(value.coefficient()) >> std::numeric_limits<Float>::digits != 0)
    return std::nullopt;
  return static_cast<Float>(static_cast<int64_t>(value.coefficient())) /
         static_cast<Float>(static_cast<int64_t>(kPowersOfTen[value.scale]));
}

std::string ToText(const Numeric& value) {
  std::string text;
  AppendNumeric(value, text);
  return text;
}

Numeric FromSignificantDigits(double value, int digits, Arena& arena) {
  if (std::isnan(value)) return Numeric::NaN();
  char text[32];
  const char* end =
      std::to_chars(text, std::end(text), value, std::chars_format::general, digits).ptr;
  return ParseNumeric({text, end}, arena);
}

}  // namespace

Numeric Numeric::FromInt128(Int128 coefficient, int32_t scale, Arena& arena) {
  if (coefficient >= -kMaxSmallCoefficient && scale >= 0 && scale <= kMaxNumericScale)
    return Small(coefficient, scale);
  char digits[kMaxPowerOfTen + 1];
  char* end = std::end(digits);
  return FromDigits(coefficient < 0, {WriteDigits(Magnitude(coefficient), end), end}, scale, arena);
}

Numeric Numeric::FromDigits(bool negative, std::string_view digits, int64_t scale, Arena& arena) {
  if (scale > kMaxNumericScale) ThrowOverflow();
  const auto kept_scale = static_cast<int32_t>(std::max<int64_t>(scale, 0));
  const size_t first = digits.find_first_not_of('0');
  if (first == std::string_view::npos) return Small(0, kept_scale);
  digits.remove_prefix(first);
  if (std::ssize(digits) - scale > kMaxNumericIntegerDigits) ThrowOverflow();

  const auto zeros = static_cast<size_t>(kept_scale - scale);
  if (const auto small = SmallFromDigits(digits, zeros))
    return Small(negative ? -*small : *small, kept_scale);
  const size_t size = digits.size() + zeros;
  char* copy = arena.Allocate(size);
  std::fill_n(std::copy(digits.begin(), digits.end(), copy), zeros, '0');
  return Large(negative, {copy, size}, kept_scale);
}

CoefficientDigits::CoefficientDigits(const Numeric& value) {
  if (value.is_small()) {
    char* end = std::end(buffer_);
    digits_ = {WriteDigits(Magnitude(value.coefficient()), end), end};
  } else {
    digits_ = value.large_digits();
  }
}

std::optional<int64_t> NumericToInt64(const Numeric& value, std::string_view type_name) {
  if (!value.is_finite()) {
    throw SqlError(
        SqlState::kFeatureNotSupported,
        fmt::format("cannot convert {} to {}", value.is_nan() ? "NaN" : "infinity", type_name));
  }
  Arena scratch;
  const Numeric whole = value.scale == 0 ? value : Round(value, 0, scratch);
  const auto narrow = static_cast<int64_t>(whole.coefficient());
  if (!whole.is_small() || narrow != whole.coefficient()) return std::nullopt;
  return narrow;
}

double NumericToDouble(const Numeric& value) {
  if (const auto exact = DivideExactly<double>(value, kInt64Digits)) return *exact;
  return ParseFloat64(ToText(value));
}

float NumericToFloat(const Numeric& value) {
  if (const auto exact = DivideExactly<float>(value, 10)) return *exact;
  return ParseFloat32(ToText(value));
}

Numeric NumericFromDouble(double value, Arena& arena) {
  return FromSignificantDigits(value, std::numeric_limits<double>::digits10, arena);
}

Numeric NumericFromFloat(float value, Arena& arena) {
  return FromSignificantDigits(value, std::numeric_limits<float>::digits10, arena);
}

Numeric ParseNumeric(std::string_view text, Arena& arena) {
  if (const auto value = ParseShortDecimal(text)) return *value;

  TextScanner scanner(TrimSpaces(text));
  if (EqualsIgnoringCase(scanner.rest(), "nan")) return Numeric::NaN();
  const bool negative = scanner.TakeSign();
  if (EqualsIgnoringCase(scanner.rest(), "infinity") || EqualsIgnoringCase(scanner.rest(), "inf"))
    return Numeric::Infinity(negative);

  std::string digits(scanner.TakeDigits());
  const std::string_view decimals = scanner.Take('.') ? scanner.TakeDigits() : "";
  digits += decimals;
  if (digits.empty()) ThrowSyntax(text);
  const int64_t exponent = ParseExponent(scanner, text);
  if (!scanner.done()) ThrowSyntax(text);
  return Numeric::FromDigits(negative, digits, std::ssize(decimals) - exponent, arena);
}

void AppendNumeric(const Numeric& value, std::string& out) {
  if (value.sign() < 0) out += '-';
  if (!value.is_finite()) {
    out += value.is_nan() ? "NaN" : "Infinity";
    return;
  }
  const CoefficientDigits coefficient(value);
  const auto scale = static_cast<size_t>(value.scale);
  if (coefficient.view().size() <= scale) out.append(scale + 1 - coefficient.view().size(), '0');
  out += coefficient.view();
  if (scale > 0) out.insert(out.size() - scale, 1, '.');
}

}  // namespace freshet
