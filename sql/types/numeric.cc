// Arithmetic on numerics. Each operation tries 128 bits first, and then works on decimal digits.
#include "sql/types/numeric.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/types/big_integer.h"
#include "sql/types/compare.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

// PostgreSQL gives a quotient at least this many significant digits, and at most so many decimals.
constexpr int32_t kQuotientDigits = 16;
constexpr int32_t kMaxQuotientScale = 1000;

enum class Rounding : uint8_t { kHalfAwayFromZero, kTowardZero, kAwayFromZero };

[[noreturn]] void ThrowDivisionByZero() {
  throw SqlError(SqlState::kDivisionByZero, "division by zero");
}

// The coefficient with `zeros` more digits, if that is small.
std::optional<Int128> ShiftSmall(const Numeric& value, int32_t zeros) {
  Int128 shifted = 0;
  if (!value.is_small() || zeros > kMaxPowerOfTen ||
      __builtin_mul_overflow(value.coefficient(), kPowersOfTen[zeros], &shifted))
    return std::nullopt;
  return shifted;
}

BigInteger ShiftBig(const Numeric& value, int32_t zeros) {
  BigInteger shifted = {value.sign() < 0, std::string(CoefficientDigits(value).view())};
  shifted.digits.append(static_cast<size_t>(zeros), '0');
  return shifted;
}

Numeric FromBig(const BigInteger& coefficient, int32_t scale, Arena& arena) {
  return Numeric::FromDigits(coefficient.negative, coefficient.digits, scale, arena);
}

// The result shares the digits of a large value.
Numeric FlipSign(Numeric value) {
  if (value.is_small()) return Numeric::Small(-value.coefficient(), value.scale);
  if (value.is_infinite()) return Numeric::Infinity(value.sign() > 0);
  if (value.kind == Numeric::Kind::kLarge) value.words[1] ^= 1;
  return value;
}

Int128 DivideSmall(Int128 dividend, Int128 divisor, Rounding rounding) {
  const Int128 quotient = dividend / divisor;
  const UInt128 remainder = Magnitude(dividend - quotient * divisor);
  if (remainder == 0 || rounding == Rounding::kTowardZero) return quotient;
  if (rounding == Rounding::kHalfAwayFromZero && 2 * remainder < Magnitude(divisor))
    return quotient;
  return (dividend < 0) == (divisor < 0) ? quotient + 1 : quotient - 1;
}

BigInteger DropDigits(BigInteger value, size_t count, Rounding rounding) {
  std::string& digits = value.digits;
  // One zero always leads, to take a carry.
  digits.insert(0, count - std::min(count, digits.size()) + 1, '0');
  const size_t kept = digits.size() - count;
  const bool inexact = digits.find_first_not_of('0', kept) != std::string::npos;
  const bool increment = rounding == Rounding::kHalfAwayFromZero
                             ? digits[kept] >= '5'
                             : rounding == Rounding::kAwayFromZero && inexact;
  digits.resize(kept);
  if (increment) {
    const size_t last = digits.find_last_not_of('9');
    ++digits[last];
    std::fill(digits.begin() + static_cast<ptrdiff_t>(last) + 1, digits.end(), '0');
  }
  return value;
}

Numeric Rescale(const Numeric& value, int32_t scale, Rounding rounding, Arena& arena) {
  if (!value.is_finite()) return value;
  scale = std::clamp(scale, -kMaxNumericIntegerDigits - 1, kMaxNumericScale);
  const int32_t dropped = value.scale - scale;
  if (dropped <= 0) {
    if (const auto shifted = ShiftSmall(value, -dropped)) return Numeric::Small(*shifted, scale);
    return FromBig(ShiftBig(value, -dropped), scale, arena);
  }
  if (value.is_small() && dropped <= kMaxPowerOfTen && scale >= 0)
    return Numeric::Small(DivideSmall(value.coefficient(), kPowersOfTen[dropped], rounding), scale);
  return FromBig(DropDigits(ShiftBig(value, 0), static_cast<size_t>(dropped), rounding), scale,
                 arena);
}

// The first digit in base 10,000, and the power of 10,000 that it stands for.
struct LeadingGroup {
  int32_t weight = 0;
  int32_t digit = 0;
};

LeadingGroup LeadingGroupOf(const Numeric& value) {
  if (value.is_zero()) return {};
  const CoefficientDigits coefficient(value);
  const std::string_view digits = coefficient.view();
  const int32_t exponent = static_cast<int32_t>(digits.size()) - 1 - value.scale;
  LeadingGroup group = {.weight = exponent >> 2};
  for (size_t i = 0; i <= static_cast<size_t>(exponent & 3); ++i)
    group.digit = group.digit * 10 + (i < digits.size() ? digits[i] - '0' : 0);
  return group;
}

// PostgreSQL estimates the quotient's size in its own base, so we must too.
int32_t QuotientScale(const Numeric& dividend, const Numeric& divisor) {
  const LeadingGroup top = LeadingGroupOf(dividend);
  const LeadingGroup bottom = LeadingGroupOf(divisor);
  const int32_t weight = top.weight - bottom.weight - (top.digit <= bottom.digit ? 1 : 0);
  const int32_t scale = std::max({kQuotientDigits - 4 * weight, dividend.scale, divisor.scale});
  return std::min(scale, kMaxQuotientScale);
}

// The quotient, when one of the operands decides it without any digits.
std::optional<Numeric> SpecialQuotient(const Numeric& dividend, const Numeric& divisor) {
  if (dividend.is_nan() || divisor.is_nan()) return Numeric::NaN();
  if (divisor.is_zero()) ThrowDivisionByZero();
  if (divisor.is_infinite()) return dividend.is_finite() ? Numeric::FromInt64(0) : Numeric::NaN();
  if (dividend.is_infinite()) return Numeric::Infinity(dividend.sign() != divisor.sign());
  return std::nullopt;
}

Numeric DivideToScale(const Numeric& dividend, const Numeric& divisor, int32_t scale,
                      Rounding rounding, Arena& arena) {
  const int32_t shift = scale + divisor.scale - dividend.scale;
  const int32_t top_zeros = std::max(shift, 0);
  const int32_t bottom_zeros = std::max(-shift, 0);
  const auto top = ShiftSmall(dividend, top_zeros);
  const auto bottom = ShiftSmall(divisor, bottom_zeros);
  if (top && bottom) return Numeric::Small(DivideSmall(*top, *bottom, rounding), scale);

  BigInteger with_guard_digit =
      BigQuotient(ShiftBig(dividend, top_zeros + 1), ShiftBig(divisor, bottom_zeros));
  return FromBig(DropDigits(std::move(with_guard_digit), 1, rounding), scale, arena);
}

int KindRank(const Numeric& value) {
  if (value.is_nan()) return 2;
  return value.is_infinite() ? value.sign() : 0;
}

// Of finite values that are not 0.
int CompareMagnitudes(const Numeric& left, const Numeric& right) {
  const CoefficientDigits left_digits(left);
  const CoefficientDigits right_digits(right);
  const int64_t left_exponent = std::ssize(left_digits.view()) - left.scale;
  const int64_t right_exponent = std::ssize(right_digits.view()) - right.scale;
  if (left_exponent != right_exponent) return Compare(left_exponent, right_exponent);
  return Compare(left_digits.significant(), right_digits.significant());
}

// Whether |value| < 10^exponent.
bool IsBelowPowerOfTen(const Numeric& value, int32_t exponent) {
  const int32_t digits = exponent + value.scale;
  if (value.is_small() && digits >= 0 && digits <= kMaxPowerOfTen)
    return Magnitude(value.coefficient()) < static_cast<UInt128>(kPowersOfTen[digits]);
  return value.is_zero() || std::ssize(CoefficientDigits(value).view()) <= digits;
}

[[noreturn]] void ThrowFieldOverflow(int32_t modifier, std::string_view rule) {
  throw SqlError(SqlState::kNumericValueOutOfRange, "numeric field overflow")
      .WithDetail(fmt::format("A field with precision {}, scale {} {}.", NumericPrecision(modifier),
                              NumericScale(modifier), rule));
}

}  // namespace

int Numeric::sign() const {
  if (kind == Kind::kLarge) return (words[1] & 1) != 0 ? -1 : 1;
  if (is_infinite()) return kind == Kind::kInfinity ? 1 : -1;
  return Compare(coefficient(), Int128{0});
}

Numeric AddAnyNumerics(const Numeric& left, const Numeric& right, Arena& arena) {
  if (left.is_nan() || right.is_nan()) return Numeric::NaN();
  if (left.is_infinite())
    return right.is_finite() || right.kind == left.kind ? left : Numeric::NaN();
  if (right.is_infinite()) return right;

  const int32_t scale = std::max(left.scale, right.scale);
  const auto small_left = ShiftSmall(left, scale - left.scale);
  const auto small_right = ShiftSmall(right, scale - right.scale);
  Int128 sum = 0;
  if (small_left && small_right && !__builtin_add_overflow(*small_left, *small_right, &sum))
    return Numeric::FromInt128(sum, scale, arena);
  return FromBig(BigSum(ShiftBig(left, scale - left.scale), ShiftBig(right, scale - right.scale)),
                 scale, arena);
}

Numeric Subtract(const Numeric& left, const Numeric& right, Arena& arena) {
  return Add(left, FlipSign(right), arena);
}

Numeric MultiplyAnyNumerics(const Numeric& left, const Numeric& right, Arena& arena) {
  if (!left.is_finite() || !right.is_finite()) {
    const int sign = left.sign() * right.sign();
    return sign == 0 ? Numeric::NaN() : Numeric::Infinity(sign < 0);
  }
  BigInteger product = BigProduct(ShiftBig(left, 0), ShiftBig(right, 0));
  const int32_t scale = left.scale + right.scale;
  if (scale <= kMaxNumericScale) return FromBig(product, scale, arena);
  const auto excess = static_cast<size_t>(scale - kMaxNumericScale);
  return FromBig(DropDigits(std::move(product), excess, Rounding::kHalfAwayFromZero),
                 kMaxNumericScale, arena);
}

Numeric Divide(const Numeric& dividend, const Numeric& divisor, Arena& arena) {
  if (const auto special = SpecialQuotient(dividend, divisor)) return *special;
  return DivideToScale(dividend, divisor, QuotientScale(dividend, divisor),
                       Rounding::kHalfAwayFromZero, arena);
}

Numeric DivideTruncating(const Numeric& dividend, const Numeric& divisor, Arena& arena) {
  if (const auto special = SpecialQuotient(dividend, divisor)) return *special;
  return DivideToScale(dividend, divisor, 0, Rounding::kTowardZero, arena);
}

Numeric Modulo(const Numeric& dividend, const Numeric& divisor, Arena& arena) {
  if (dividend.is_nan() || divisor.is_nan()) return Numeric::NaN();
  if (divisor.is_zero()) ThrowDivisionByZero();
  if (dividend.is_infinite()) return Numeric::NaN();
  if (divisor.is_infinite()) return dividend.CopyTo(arena);

  const int32_t scale = std::max(dividend.scale, divisor.scale);
  const auto top = ShiftSmall(dividend, scale - dividend.scale);
  const auto bottom = ShiftSmall(divisor, scale - divisor.scale);
  if (top && bottom) return Numeric::Small(*top % *bottom, scale);
  return FromBig(BigRemainder(ShiftBig(dividend, scale - dividend.scale),
                              ShiftBig(divisor, scale - divisor.scale)),
                 scale, arena);
}

Numeric Negate(const Numeric& value, Arena& arena) { return FlipSign(value).CopyTo(arena); }

Numeric Abs(const Numeric& value, Arena& arena) {
  return value.sign() < 0 ? Negate(value, arena) : value.CopyTo(arena);
}

int CompareAnyNumerics(const Numeric& left, const Numeric& right) {
  if (!left.is_finite() || !right.is_finite()) return Compare(KindRank(left), KindRank(right));

  const int32_t scale = std::max(left.scale, right.scale);
  const auto small_left = ShiftSmall(left, scale - left.scale);
  const auto small_right = ShiftSmall(right, scale - right.scale);
  if (small_left && small_right) return Compare(*small_left, *small_right);
  if (left.is_zero() || left.sign() != right.sign()) return Compare(left.sign(), right.sign());
  return left.sign() * CompareMagnitudes(left, right);
}

Numeric Round(const Numeric& value, int32_t scale, Arena& arena) {
  return Rescale(value, scale, Rounding::kHalfAwayFromZero, arena);
}

Numeric Truncate(const Numeric& value, int32_t scale, Arena& arena) {
  return Rescale(value, scale, Rounding::kTowardZero, arena);
}

Numeric Floor(const Numeric& value, Arena& arena) {
  return Rescale(value, 0, value.sign() < 0 ? Rounding::kAwayFromZero : Rounding::kTowardZero,
                 arena);
}

Numeric Ceil(const Numeric& value, Arena& arena) {
  return Rescale(value, 0, value.sign() > 0 ? Rounding::kAwayFromZero : Rounding::kTowardZero,
                 arena);
}

Numeric FitToModifier(const Numeric& value, int32_t modifier, Arena& arena) {
  if (modifier < 0 || value.is_nan()) return value.CopyTo(arena);
  if (value.is_infinite()) ThrowFieldOverflow(modifier, "cannot hold an infinite value");

  const Numeric rounded = Round(value, NumericScale(modifier), arena);
  const int32_t integer_digits = NumericPrecision(modifier) - NumericScale(modifier);
  if (IsBelowPowerOfTen(rounded, integer_digits)) return rounded;
  const std::string bound = integer_digits == 0 ? "1" : fmt::format("10^{}", integer_digits);
  ThrowFieldOverflow(modifier, "must round to an absolute value less than " + bound);
}

}  // namespace freshet
