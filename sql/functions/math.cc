// Rounding, roots, powers and random numbers.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <random>

#include "sql/functions/errors.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"

namespace freshet {
namespace {

// PostgreSQL gives an inexact numeric result at least this many digits, and at most this scale.
constexpr int32_t kLeastInexactDigits = 16;
constexpr int32_t kMaxInexactScale = 1000;

// A numeric power is computed exactly before it is rounded, in at most this many digits.
constexpr int64_t kMaxExactPowerDigits = 16'000;

double RoundFloat(double value) noexcept { return std::nearbyint(value); }
double TruncateFloat(double value) noexcept { return std::trunc(value); }
double FloorFloat(double value) noexcept { return std::floor(value); }
double CeilFloat(double value) noexcept { return std::ceil(value); }
double SignOfFloat(double value) noexcept { return int{value > 0} - int{value < 0}; }

Numeric RoundToWhole(const Numeric& value, Arena& arena) { return Round(value, 0, arena); }
Numeric TruncateToWhole(const Numeric& value, Arena& arena) { return Truncate(value, 0, arena); }

Numeric SignOfNumeric(const Numeric& value) noexcept {
  return value.is_nan() ? value : Numeric::FromInt64(value.sign());
}

[[noreturn]] void ThrowBadPower(const char* message) {
  throw SqlError(SqlState::kInvalidArgumentForPower, message);
}

constexpr const char* kNegativeRoot = "cannot take square root of a negative number";
constexpr const char* kZeroToNegative = "zero raised to a negative power is undefined";

double SqrtOfFloat(double value) {
  if (value < 0) ThrowBadPower(kNegativeRoot);
  return std::sqrt(value);
}

double PowerOfFloat(double base, double exponent) {
  if (base == 0 && exponent < 0) ThrowBadPower(kZeroToNegative);
  if (base < 0 && !std::isnan(exponent) && std::floor(exponent) != exponent)
    ThrowBadPower("a negative number raised to a non-integer power yields a complex result");
  const double result = std::pow(base, exponent);
  if (!std::isfinite(base) || !std::isfinite(exponent)) return result;
  if (std::isinf(result)) ThrowFloatOverflow();
  if (result == 0 && base != 0) ThrowFloatUnderflow();
  return result;
}

int32_t DigitCount(const Numeric& value) {
  return static_cast<int32_t>(CoefficientDigits(value).view().size());
}

// value * 10^places.
Numeric Shift(const Numeric& value, int32_t places, Arena& arena) {
  const CoefficientDigits digits(value);
  return Numeric::FromDigits(value.sign() < 0, digits.view(), value.scale - places, arena);
}

// The whole part of the root of a whole number, by Newton's method from above.
Numeric WholeSqrt(const Numeric& square, Arena& arena) {
  if (square.is_zero()) return square;
  Numeric root = Shift(Numeric::FromInt64(1), (DigitCount(square) + 1) / 2, arena);
  while (true) {
    const Numeric sum = Add(root, DivideTruncating(square, root, arena), arena);
    const Numeric next = DivideTruncating(sum, Numeric::FromInt64(2), arena);
    if (Compare(next, root) >= 0) return root;
    root = next;
  }
}

// PostgreSQL estimates the root's digits from the argument's length in groups of four digits.
int32_t SqrtScale(const Numeric& value) {
  const int32_t leading_exponent = value.is_zero() ? 0 : DigitCount(value) - value.scale - 1;
  const int32_t groups = (leading_exponent >> 2) + 1;
  const int32_t scale = kLeastInexactDigits - (2 * groups - 1);
  return std::min(std::max(scale, value.scale), kMaxInexactScale);
}

Numeric SqrtOfNumeric(const Numeric& value, Arena& arena) {
  if (value.sign() < 0) ThrowBadPower(kNegativeRoot);
  if (!value.is_finite()) return value;
  const int32_t scale = SqrtScale(value);
  Arena scratch;
  const Numeric square = Truncate(Shift(value, 2 * (scale + 1), scratch), 0, scratch);
  return Round(Shift(WholeSqrt(square, scratch), -(scale + 1), scratch), scale, arena);
}

Numeric ExactPower(Numeric base, int64_t exponent, Arena& arena) {
  Numeric power = Numeric::FromInt64(1);
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 != 0) power = Multiply(power, base, arena);
    if (exponent > 1) base = Multiply(base, base, arena);
  }
  return power;
}

// The exponent, if it is whole and the exact power is of a size that we compute.
std::optional<int64_t> SupportedExponent(const Numeric& base, const Numeric& exponent) {
  if (!base.is_finite() || !exponent.is_finite()) return std::nullopt;
  const std::optional<int64_t> whole = NumericToInt64(exponent);
  if (!whole || Compare(exponent, Numeric::FromInt64(*whole)) != 0) return std::nullopt;
  const int64_t limit = kMaxExactPowerDigits / std::max({DigitCount(base), base.scale, 1});
  if (*whole > limit || *whole < -limit) return std::nullopt;
  return whole;
}

Numeric PowerOfNumeric(const Numeric& base, const Numeric& exponent, Arena& arena) {
  const Numeric one = Numeric::FromInt64(1);
  if (base.is_nan()) return exponent.is_zero() ? one : base;
  if (exponent.is_nan()) return Compare(base, one) == 0 ? one : exponent;
  if (base.is_zero() && exponent.sign() < 0) ThrowBadPower(kZeroToNegative);
  const std::optional<int64_t> whole = SupportedExponent(base, exponent);
  if (!whole) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "a power of type numeric needs a finite base and a small whole exponent")
        .WithHint("Cast the arguments to double precision.");
  }
  const int32_t scale = std::clamp(base.scale, kLeastInexactDigits, kMaxInexactScale);
  Arena scratch;
  const Numeric power = ExactPower(base, std::abs(*whole), scratch);
  if (*whole >= 0) return Round(power, scale, arena);
  const Numeric reciprocal = DivideTruncating(Shift(one, scale + 1, scratch), power, scratch);
  return Round(Shift(reciprocal, -(scale + 1), scratch), scale, arena);
}

double Random() {
  thread_local std::mt19937_64 generator{std::random_device()()};
  return std::uniform_real_distribution<double>()(generator);
}

}  // namespace

void RegisterMathFunctions(FunctionRegistry& registry) {
  registry.Add<RoundFloat>("round");
  registry.Add<RoundToWhole>("round");
  registry.Add<Round>("round");
  registry.Add<TruncateFloat>("trunc");
  registry.Add<TruncateToWhole>("trunc");
  registry.Add<Truncate>("trunc");
  registry.Add<FloorFloat>("floor");
  registry.Add<Floor>("floor");
  for (const std::string_view name : {"ceil", "ceiling"}) {
    registry.Add<CeilFloat>(name);
    registry.Add<Ceil>(name);
  }
  registry.Add<SignOfFloat>("sign");
  registry.Add<SignOfNumeric>("sign");
  registry.Add<SqrtOfFloat>("sqrt");
  registry.Add<SqrtOfNumeric>("sqrt");
  for (const std::string_view name : {"^", "pow", "power"}) {
    registry.Add<PowerOfFloat>(name);
    registry.Add<PowerOfNumeric>(name);
  }
  registry.Add<Random>("random", Volatility::kVolatile);
}

}  // namespace freshet
