// Rounding, divisors, buckets and random numbers.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <utility>

#include "sql/functions/errors.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/compare.h"

namespace freshet {
namespace {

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

std::optional<int32_t> Scale(const Numeric& value) noexcept {
  if (!value.is_finite()) return std::nullopt;
  return value.scale;
}

std::optional<int32_t> MinScale(const Numeric& value) noexcept {
  if (!value.is_finite()) return std::nullopt;
  if (value.is_zero()) return 0;
  const CoefficientDigits digits(value);
  const auto zeros = static_cast<int32_t>(digits.view().size() - digits.significant().size());
  return std::max(value.scale - zeros, 0);
}

Numeric TrimScale(const Numeric& value, Arena& arena) noexcept {
  return Truncate(value, MinScale(value).value_or(0), arena);
}

template <typename T>
T CheckedInteger(UInt128 magnitude) {
  if (magnitude > std::numeric_limits<T>::max()) ThrowIntegerOutOfRange(kIntegerName<T>);
  return static_cast<T>(magnitude);
}

uint64_t Unsigned(int64_t value) { return static_cast<uint64_t>(Magnitude(value)); }

template <typename T>
T Gcd(T left, T right) {
  return CheckedInteger<T>(std::gcd(Unsigned(left), Unsigned(right)));
}

template <typename T>
T Lcm(T left, T right) {
  if (left == 0 || right == 0) return 0;
  return CheckedInteger<T>(Magnitude(left) / std::gcd(Unsigned(left), Unsigned(right)) *
                           Magnitude(right));
}

Numeric GcdOfNumerics(const Numeric& left, const Numeric& right, Arena& arena) {
  if (!left.is_finite() || !right.is_finite()) return Numeric::NaN();
  Numeric divisor = left;
  Numeric remainder = right;
  Arena scratch;
  while (!remainder.is_zero()) {
    Arena next;  // Large remainders would otherwise pile up.
    divisor = std::exchange(remainder, Modulo(divisor, remainder, next)).CopyTo(next);
    scratch = std::move(next);
  }
  return Round(Abs(divisor, scratch), std::max(left.scale, right.scale), arena);
}

Numeric LcmOfNumerics(const Numeric& left, const Numeric& right, Arena& arena) {
  const Numeric divisor = GcdOfNumerics(left, right, arena);
  if (divisor.is_nan() || divisor.is_zero()) return divisor;
  const Numeric product = Multiply(DivideTruncating(left, divisor, arena), right, arena);
  return Round(Abs(product, arena), divisor.scale, arena);
}

[[noreturn]] void ThrowBadBuckets(const char* message) {
  throw SqlError(SqlState::kInvalidArgumentForWidthBucket, message);
}

bool IsNaN(double value) { return std::isnan(value); }
bool IsNaN(const Numeric& value) { return value.is_nan(); }
bool IsInfinite(double value) { return std::isinf(value); }
bool IsInfinite(const Numeric& value) { return value.is_infinite(); }

// How many buckets come before that of a value within the bounds.
int64_t BucketsBefore(double value, double first, double last, int32_t count) {
  const double buckets = count * (value - first) / (last - first);
  if (!std::isfinite(buckets)) ThrowFloatOverflow();
  return static_cast<int64_t>(buckets);
}

int64_t BucketsBefore(const Numeric& value, const Numeric& first, const Numeric& last,
                      int32_t count) {
  Arena scratch;
  const Numeric offset =
      Multiply(Subtract(value, first, scratch), Numeric::FromInt64(count), scratch);
  const Numeric buckets = Divide(offset, Subtract(last, first, scratch), scratch);
  return static_cast<int64_t>(Floor(buckets, scratch).coefficient());
}

template <typename T>
int32_t WidthBucket(const T& value, const T& first, const T& last, int32_t count) {
  if (count <= 0) ThrowBadBuckets("count must be greater than zero");
  if (IsNaN(value) || IsNaN(first) || IsNaN(last))
    ThrowBadBuckets("operand, lower bound, and upper bound cannot be NaN");
  if (IsInfinite(first) || IsInfinite(last))
    ThrowBadBuckets("lower and upper bounds must be finite");
  const int direction = Compare(last, first);
  if (direction == 0) ThrowBadBuckets("lower bound cannot equal upper bound");
  if (Compare(value, first) == -direction) return 0;
  const bool is_past = Compare(value, last) != -direction;
  return CheckedInteger<int32_t>((is_past ? count : BucketsBefore(value, first, last, count)) + 1);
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
  registry.Add<Scale>("scale");
  registry.Add<MinScale>("min_scale");
  registry.Add<TrimScale>("trim_scale");
  registry.Add<Gcd<int32_t>>("gcd");
  registry.Add<Gcd<int64_t>>("gcd");
  registry.Add<GcdOfNumerics>("gcd");
  registry.Add<Lcm<int32_t>>("lcm");
  registry.Add<Lcm<int64_t>>("lcm");
  registry.Add<LcmOfNumerics>("lcm");
  registry.Add<WidthBucket<double>>("width_bucket");
  registry.Add<WidthBucket<Numeric>>("width_bucket");
  registry.Add<Random>("random", Volatility::kVolatile);
  registry.Add<Random>("flink_random", Volatility::kVolatile).Internal();
}

}  // namespace freshet
