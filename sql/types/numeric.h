// Exact decimals of any size, with PostgreSQL's result scales, special values and errors. Those
// whose digits fit 128 bits need no other memory.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sql/types/arena.h"

namespace freshet {

using Int128 = __int128;
using UInt128 = unsigned __int128;

// PostgreSQL's limits on the digits before and after the point.
inline constexpr int32_t kMaxNumericIntegerDigits = 131'072;
inline constexpr int32_t kMaxNumericScale = 16'383;

// A small coefficient is any Int128 but the least, so that its negation is small too.
inline constexpr Int128 kMaxSmallCoefficient = static_cast<Int128>(~UInt128{0} >> 1);

inline constexpr int32_t kMaxPowerOfTen = 38;
inline constexpr std::array<Int128, kMaxPowerOfTen + 1> kPowersOfTen = [] {
  std::array<Int128, kMaxPowerOfTen + 1> powers = {1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

inline UInt128 Magnitude(Int128 value) {
  return value < 0 ? 0 - static_cast<UInt128>(value) : static_cast<UInt128>(value);
}

// coefficient / 10^scale, where the scale is the number of decimals that it prints with. Trivially
// copyable, and all zero bytes are the number 0. A value is small whenever it can be. Like a
// string_view, a large one points into an arena that someone else keeps alive.
struct Numeric {
  enum class Kind : uint8_t { kSmall, kLarge, kNaN, kInfinity, kMinusInfinity };

  // Needs |coefficient| <= kMaxSmallCoefficient and 0 <= scale <= kMaxNumericScale.
  static Numeric Small(Int128 coefficient, int32_t scale) {
    return {{static_cast<uint64_t>(coefficient), static_cast<uint64_t>(coefficient >> 64)},
            scale,
            Kind::kSmall};
  }
  static Numeric FromInt64(int64_t value) { return Small(value, 0); }
  static Numeric FromInt128(Int128 coefficient, int32_t scale, Arena& arena);  // Any coefficient.
  static Numeric NaN() { return {{0, 0}, 0, Kind::kNaN}; }
  static Numeric Infinity(bool negative = false) {
    return {{0, 0}, 0, negative ? Kind::kMinusInfinity : Kind::kInfinity};
  }

  // Points into `digits`, which have no leading zero and do not fit a small value.
  static Numeric Large(bool negative, std::string_view digits, int32_t scale) {
    return {{std::bit_cast<uint64_t>(digits.data()), digits.size() << 1 | uint64_t{negative}},
            scale,
            Kind::kLarge};
  }

  // The coefficient in decimal, perhaps with leading zeros. A negative scale appends zeros.
  // Throws past the limits above.
  static Numeric FromDigits(bool negative, std::string_view digits, int64_t scale, Arena& arena);

  bool is_small() const { return kind == Kind::kSmall; }
  bool is_finite() const { return kind == Kind::kSmall || kind == Kind::kLarge; }
  bool is_nan() const { return kind == Kind::kNaN; }
  bool is_infinite() const { return kind == Kind::kInfinity || kind == Kind::kMinusInfinity; }
  bool is_zero() const { return is_small() && (words[0] | words[1]) == 0; }
  int sign() const;  // -1, 0 or 1, and 0 for NaN.

  // Of a small value.
  Int128 coefficient() const { return static_cast<Int128>(UInt128{words[1]} << 64 | words[0]); }

  // Of a large value: words[0] points to the coefficient's decimal digits, and words[1] holds their
  // count above a sign bit.
  std::string_view large_digits() const {
    return {std::bit_cast<const char*>(words[0]), words[1] >> 1};
  }

  // An equal value that points only into `arena`.
  Numeric CopyTo(Arena& arena) const {
    Numeric copy = *this;
    if (kind == Kind::kLarge) [[unlikely]]
      copy.words[0] = std::bit_cast<uint64_t>(arena.Copy(large_digits()).data());
    return copy;
  }

  uint64_t words[2];
  int32_t scale;
  Kind kind;
};

// The decimal digits of a finite value's coefficient, without sign or leading zeros: none for 0.
class CoefficientDigits {
 public:
  explicit CoefficientDigits(const Numeric& value);
  CoefficientDigits(const CoefficientDigits&) = delete;
  CoefficientDigits& operator=(const CoefficientDigits&) = delete;

  std::string_view view() const { return digits_; }

  // Without trailing zeros either.
  std::string_view significant() const {
    return digits_.substr(0, digits_.find_last_not_of('0') + 1);
  }

 private:
  char buffer_[kMaxPowerOfTen + 2];
  std::string_view digits_;
};

// The general cases behind the inline functions below.
Numeric AddAnyNumerics(const Numeric& left, const Numeric& right, Arena& arena);
Numeric MultiplyAnyNumerics(const Numeric& left, const Numeric& right, Arena& arena);
int CompareAnyNumerics(const Numeric& left, const Numeric& right);

// A large result of any function that takes an arena points into it, never into an argument.
inline Numeric Add(const Numeric& left, const Numeric& right, Arena& arena) {
  Int128 sum = 0;
  if (left.is_small() && right.is_small() && left.scale == right.scale &&
      !__builtin_add_overflow(left.coefficient(), right.coefficient(), &sum) &&
      sum >= -kMaxSmallCoefficient) [[likely]]
    return Numeric::Small(sum, left.scale);
  return AddAnyNumerics(left, right, arena);
}

inline Numeric Multiply(const Numeric& left, const Numeric& right, Arena& arena) {
  Int128 product = 0;
  if (left.is_small() && right.is_small() && left.scale + right.scale <= kMaxNumericScale &&
      !__builtin_mul_overflow(left.coefficient(), right.coefficient(), &product) &&
      product >= -kMaxSmallCoefficient) [[likely]]
    return Numeric::Small(product, left.scale + right.scale);
  return MultiplyAnyNumerics(left, right, arena);
}

Numeric Subtract(const Numeric& left, const Numeric& right, Arena& arena);
Numeric Divide(const Numeric& dividend, const Numeric& divisor, Arena& arena);
Numeric DivideTruncating(const Numeric& dividend, const Numeric& divisor, Arena& arena);  // div()
Numeric Modulo(const Numeric& dividend, const Numeric& divisor, Arena& arena);
Numeric Negate(const Numeric& value, Arena& arena);
Numeric Abs(const Numeric& value, Arena& arena);

// -1, 0 or 1. NaN is the greatest value, and equals itself.
inline int Compare(const Numeric& left, const Numeric& right) {
  if (left.is_small() && right.is_small() && left.scale == right.scale) [[likely]]
    return int{left.coefficient() > right.coefficient()} -
           int{left.coefficient() < right.coefficient()};
  return CompareAnyNumerics(left, right);
}

// To `scale` decimals, which may be negative, or more than it has. Halves go away from zero.
Numeric Round(const Numeric& value, int32_t scale, Arena& arena);
Numeric Truncate(const Numeric& value, int32_t scale, Arena& arena);
Numeric Floor(const Numeric& value, Arena& arena);
Numeric Ceil(const Numeric& value, Arena& arena);

// The parts of numeric(precision, scale)'s modifier.
inline int32_t NumericPrecision(int32_t modifier) { return (modifier - 4) >> 16; }
inline int32_t NumericScale(int32_t modifier) { return (((modifier - 4) & 0x7ff) ^ 1024) - 1024; }

// Rounds as numeric(p,s) does, or throws 22003. A modifier of -1 changes nothing.
Numeric FitToModifier(const Numeric& value, int32_t modifier, Arena& arena);

// Rounds halves away from zero; nothing when that does not fit. Throws for NaN and infinities, with
// `type_name` in the message.
std::optional<int64_t> NumericToInt64(const Numeric& value, std::string_view type_name = "bigint");
double NumericToDouble(const Numeric& value);  // These two throw when out of range.
float NumericToFloat(const Numeric& value);
Numeric NumericFromDouble(double value, Arena& arena);  // Keeps 15 significant digits.
Numeric NumericFromFloat(float value, Arena& arena);    // Keeps 6.

Numeric ParseNumeric(std::string_view text, Arena& arena);
void AppendNumeric(const Numeric& value, std::string& out);

}  // namespace freshet
