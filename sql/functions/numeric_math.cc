// Roots, powers and logarithms of numerics. PostgreSQL picks a result's scale from an estimate of
// its size, which is repeated here. The digits are computed with some to spare, and rounded.

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <charconv>
#include <cmath>
#include <numbers>
#include <string>

#include "sql/functions/errors.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"

namespace freshet {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                              boost::multiprecision::et_off>;

// These are PostgreSQL's. An inexact result has at least so many digits, and at most this scale.
constexpr int32_t kLeastInexactDigits = 16;
constexpr int32_t kMaxInexactScale = 1000;
constexpr int32_t kEstimateDigits = 8;
constexpr double kMaxExpArgument = 6000;
constexpr double kMaxPowerLogarithm = 6020;
constexpr double kDigitsPerNaturalLog = 0.434294481903252;
constexpr int64_t kMaxFactorial = 32'177;

constexpr int32_t kSpareDigits = 24;
constexpr double kBitsPerDigit = std::numbers::ln10 / std::numbers::ln2;

Numeric Zero(int32_t scale = 0) { return Numeric::Small(0, scale); }
Numeric One() { return Numeric::FromInt64(1); }

[[noreturn]] void ThrowOverflow() {
  throw SqlError(SqlState::kNumericValueOutOfRange, "value overflows numeric format");
}

Integer PowerOfTen(int64_t exponent) { return pow(Integer(10), static_cast<unsigned>(exponent)); }

// value * 10^places, less any fraction.
Integer Shift(const Integer& value, int64_t places) {
  return places >= 0 ? value * PowerOfTen(places) : value / PowerOfTen(-places);
}

Integer CoefficientOf(const Numeric& value) {
  if (value.is_small()) return value.coefficient();
  return Integer(std::string(value.large_digits()).c_str()) * value.sign();
}

// `digits` has one decimal more than `scale`.
Numeric RoundLastDigit(const Integer& digits, int32_t scale, Arena& arena) {
  const Integer rounded = (abs(digits) + 5) / 10;
  return Numeric::FromDigits(digits < 0, rounded.str(), scale, arena);
}

// The power of ten that the first digit stands for.
int32_t LeadingExponent(const Numeric& value) {
  if (value.is_zero()) return 0;
  return static_cast<int32_t>(CoefficientDigits(value).view().size()) - value.scale - 1;
}

// Of the magnitude of a value that is not 0, even beyond the range of a double.
double RoughLog10(const Numeric& value) {
  const CoefficientDigits digits(value);
  const std::string_view leading = digits.view().substr(0, kLeastInexactDigits);
  double mantissa = 0;
  std::from_chars(leading.begin(), leading.end(), mantissa);
  return std::log10(mantissa) + (LeadingExponent(value) + 1 - static_cast<int32_t>(leading.size()));
}

// Clamped to where a double neither overflows nor underflows.
double RoughValue(const Numeric& value) {
  constexpr int32_t kMaxExponent = 100;
  if (LeadingExponent(value) < -kMaxExponent) return 0;
  if (LeadingExponent(value) > kMaxExponent) return value.sign() * std::pow(10, kMaxExponent);
  return NumericToDouble(value);
}

// Calculates on integers that stand for themselves over 2^bits.
class FixedPoint {
 public:
  explicit FixedPoint(int32_t decimals)
      : bits_(static_cast<int32_t>((decimals + kSpareDigits) * kBitsPerDigit)),
        one_(Integer(1) << bits_) {}

  Integer From(const Numeric& value) const {
    return Shift(CoefficientOf(value) * one_, -value.scale);
  }

  Numeric Round(const Integer& value, int32_t scale, Arena& arena) const {
    return RoundLastDigit(Multiply(value, PowerOfTen(scale + 1)), scale, arena);
  }

  Integer Divide(const Integer& dividend, const Integer& divisor) const {
    return dividend * one_ / divisor;
  }

  // Halves the argument until the series converges quickly, and squares the sum as often.
  Integer Exp(Integer value) const {
    constexpr int kSmallBits = 6;
    int halvings = 0;
    for (const Integer small = one_ >> kSmallBits; abs(value) > small; ++halvings) value /= 2;
    Integer sum = one_;
    Integer term = value;
    for (int index = 2; term != 0; ++index) {
      sum += term;
      term = Multiply(term, value) / index;
    }
    for (; halvings > 0; --halvings) sum = Multiply(sum, sum);
    return sum;
  }

  // Of a positive value, as a power of two times a number near 1.
  Integer Ln(const Numeric& value) const {
    const auto twos = static_cast<int32_t>(std::lround(RoughLog10(value) * kBitsPerDigit));
    const Integer top = CoefficientOf(value) << std::max(-twos, 0);
    const Integer bottom = PowerOfTen(value.scale) << std::max(twos, 0);
    const Integer near_zero = LnOfRatio(top, bottom);
    return twos == 0 ? near_zero : near_zero + twos * LnOfRatio(2, 1);
  }

 private:
  // Rounds toward zero, so that the terms of a series reach it.
  Integer Multiply(const Integer& left, const Integer& right) const {
    const Integer product = left * right;
    return product < 0 ? -(-product >> bits_) : product >> bits_;
  }

  // ln(a / b) = 2 (z + z^3/3 + z^5/5 + ...), where z = (a - b) / (a + b).
  Integer LnOfRatio(const Integer& top, const Integer& bottom) const {
    Integer power = Divide(top - bottom, top + bottom);
    const Integer square = Multiply(power, power);
    Integer sum = 0;
    for (int exponent = 1; power != 0; exponent += 2) {
      sum += power / exponent;
      power = Multiply(power, square);
    }
    return 2 * sum;
  }

  int32_t bits_;
  Integer one_;
};

// For a result of about 10^exponent.
int32_t InexactScale(int32_t exponent, int32_t least_scale) {
  return std::min(std::max(kLeastInexactDigits - exponent, least_scale), kMaxInexactScale);
}

Numeric Sqrt(const Numeric& value, Arena& arena) {
  if (value.sign() < 0) ThrowNegativeRoot();
  if (!value.is_finite()) return value;
  const int32_t groups_of_four = (LeadingExponent(value) >> 2) + 1;
  const int32_t scale = InexactScale(2 * groups_of_four - 1, value.scale);
  const Integer square = Shift(CoefficientOf(value), 2 * (scale + 1) - value.scale);
  return RoundLastDigit(sqrt(square), scale, arena);
}

Numeric Exp(const Numeric& value, Arena& arena) {
  if (!value.is_finite()) return value.sign() < 0 ? Zero() : value;
  const double rough = RoughValue(value);
  if (rough >= kMaxExpArgument) ThrowOverflow();
  if (rough <= -kMaxExpArgument) return Zero(kMaxInexactScale);
  const auto exponent = static_cast<int32_t>(rough * kDigitsPerNaturalLog);
  const int32_t scale = InexactScale(exponent, value.scale);
  const FixedPoint fixed(scale + std::max(exponent, 0));
  return fixed.Round(fixed.Exp(fixed.From(value)), scale, arena);
}

// About the power of ten of a positive value's logarithm.
int32_t LnExponent(const Numeric& value) {
  if (Compare(value, Numeric::Small(9, 1)) < 0 || Compare(value, Numeric::Small(11, 1)) > 0)
    return static_cast<int32_t>(std::log10(std::abs(RoughLog10(value) * std::numbers::ln10)));
  Arena scratch;
  return LeadingExponent(Subtract(value, One(), scratch));
}

Numeric LnToScale(const Numeric& value, int32_t scale, Arena& arena) {
  const FixedPoint fixed(scale);
  return fixed.Round(fixed.Ln(value), scale, arena);
}

Numeric Ln(const Numeric& value, Arena& arena) {
  if (value.is_nan()) return value;
  if (value.sign() <= 0) ThrowBadLogarithm(value.is_zero());
  if (value.is_infinite()) return value;
  return LnToScale(value, InexactScale(LnExponent(value), value.scale), arena);
}

Numeric Log(const Numeric& base, const Numeric& value, Arena& arena) {
  if (base.is_nan() || value.is_nan()) return Numeric::NaN();
  if (base.sign() <= 0) ThrowBadLogarithm(base.is_zero());
  if (value.sign() <= 0) ThrowBadLogarithm(value.is_zero());
  if (base.is_infinite()) return value.is_infinite() ? Numeric::NaN() : Zero();
  if (value.is_infinite()) return value;
  if (Compare(base, One()) == 0) ThrowDivisionByZero();

  const int32_t exponent = LnExponent(value) - LnExponent(base);
  const int32_t scale = InexactScale(exponent, std::max(base.scale, value.scale));
  const FixedPoint fixed(scale + std::max(exponent, 0) + std::max(-LnExponent(base), 0));
  return fixed.Round(fixed.Divide(fixed.Ln(value), fixed.Ln(base)), scale, arena);
}

Numeric Log10(const Numeric& value, Arena& arena) {
  return Log(Numeric::FromInt64(10), value, arena);
}

// coefficient / 10^scale.
struct Decimal {
  Integer coefficient;
  int64_t scale;
};

// Of positive factors. Keeps at least `digits`.
Decimal RoughProduct(const Decimal& left, const Decimal& right, int32_t digits) {
  const Integer product = left.coefficient * right.coefficient;
  const auto size = static_cast<int64_t>(static_cast<double>(msb(product)) / kBitsPerDigit);
  const int64_t excess = std::max<int64_t>(size - digits, 0);
  return {Shift(product, -excess), left.scale + right.scale - excess};
}

// These two are of a positive base.
Numeric WholePower(const Numeric& base, int64_t exponent, Arena& arena) {
  const int32_t scale = InexactScale(0, base.scale);
  const double size = RoughLog10(base) * static_cast<double>(exponent);
  if (size > kMaxNumericIntegerDigits + 1) ThrowOverflow();
  if (size + 1 < -scale) return Zero(scale);

  const int32_t digits = static_cast<int32_t>(std::max(size, 0.0)) + scale + kSpareDigits;
  Decimal power = {1, 0};
  Decimal factor = {CoefficientOf(base), base.scale};
  for (int64_t rest = std::abs(exponent); rest > 0; rest /= 2) {
    if (rest % 2 != 0) power = RoughProduct(power, factor, digits);
    if (rest > 1) factor = RoughProduct(factor, factor, digits);
  }
  if (exponent >= 0)
    return RoundLastDigit(Shift(power.coefficient, scale + 1 - power.scale), scale, arena);
  return RoundLastDigit(Shift(1, scale + 1 + power.scale) / power.coefficient, scale, arena);
}

Numeric PowerByLogarithm(const Numeric& base, const Numeric& exponent, Arena& arena) {
  Arena scratch;
  const int32_t rough_scale = std::clamp(kEstimateDigits - LnExponent(base), 0, kMaxNumericScale);
  const Numeric rough_product = Multiply(LnToScale(base, rough_scale, scratch), exponent, scratch);
  const double logarithm = RoughValue(Round(rough_product, rough_scale, scratch));
  if (logarithm >= kMaxExpArgument) ThrowOverflow();
  if (logarithm < -kMaxPowerLogarithm) return Zero(kMaxInexactScale);

  const auto size = static_cast<int32_t>(logarithm * kDigitsPerNaturalLog);
  const int32_t scale = InexactScale(size, std::max(base.scale, exponent.scale));
  const FixedPoint fixed(scale + std::max(size, 0) + std::max(LeadingExponent(exponent), 0));
  const Integer product = Shift(fixed.Ln(base) * CoefficientOf(exponent), -exponent.scale);
  return fixed.Round(fixed.Exp(product), scale, arena);
}

// Of a base that is not negative, when it or the exponent is infinite.
Numeric InfinitePower(const Numeric& base, const Numeric& exponent) {
  const int growth = Compare(base, One()) * exponent.sign();
  if (growth == 0) return One();
  return growth > 0 ? Numeric::Infinity() : Zero();
}

Numeric PowerOfMagnitude(const Numeric& base, const Numeric& exponent, bool is_whole,
                         Arena& arena) {
  if (base.is_infinite() || exponent.is_infinite()) return InfinitePower(base, exponent);
  const std::optional<int64_t> count = is_whole ? NumericToInt64(exponent) : std::nullopt;
  const bool is_small = count && *count == static_cast<int32_t>(*count);
  if (base.is_zero()) {
    const int32_t scale = InexactScale(0, is_small ? base.scale : 0);
    return Round(exponent.is_zero() ? One() : base, scale, arena);
  }
  return is_small ? WholePower(base, *count, arena) : PowerByLogarithm(base, exponent, arena);
}

Numeric Power(const Numeric& base, const Numeric& exponent, Arena& arena) {
  if (base.is_nan()) return exponent.is_zero() ? One() : base;
  if (exponent.is_nan()) return Compare(base, One()) == 0 ? One() : exponent;
  if (base.is_zero() && exponent.sign() < 0) ThrowZeroToNegativePower();
  Arena scratch;
  const bool is_whole = Compare(exponent, Truncate(exponent, 0, scratch)) == 0;
  if (base.sign() >= 0) return PowerOfMagnitude(base, exponent, is_whole, arena);

  if (!is_whole) ThrowComplexPower();
  const Numeric power = PowerOfMagnitude(Abs(base, scratch), exponent, is_whole, arena);
  const bool is_odd = Modulo(exponent, Numeric::FromInt64(2), scratch).sign() != 0;
  return is_odd ? Negate(power, arena) : power;
}

Numeric Factorial(int64_t count, Arena& arena) {
  if (count < 0)
    throw SqlError(SqlState::kNumericValueOutOfRange,
                   "factorial of a negative number is undefined");
  if (count > kMaxFactorial) ThrowOverflow();
  Integer product = 1;
  for (; count > 1; --count) product *= count;
  return Numeric::FromDigits(false, product.str(), 0, arena);
}

}  // namespace

void RegisterNumericMath(FunctionRegistry& registry) {
  registry.Add<Sqrt>("sqrt");
  registry.Add<Exp>("exp");
  registry.Add<Ln>("ln");
  registry.Add<Log>("log");
  for (const std::string_view name : {"log", "log10"}) registry.Add<Log10>(name);
  for (const std::string_view name : {"^", "pow", "power"}) registry.Add<Power>(name);
  registry.Add<Factorial>("factorial");
}

}  // namespace freshet
