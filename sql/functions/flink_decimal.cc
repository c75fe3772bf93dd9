#include "sql/functions/flink_decimal.h"

#include <charconv>
#include <cmath>
#include <iterator>

#include "sql/functions/errors.h"

namespace freshet {

std::optional<Numeric> FitDecimal(const Numeric& value, Type type, Arena& arena) {
  const std::optional<DecimalShape> shape = DecimalShapeOf(type);
  if (!shape) return FitToModifier(value, type.modifier, arena);
  if (!value.is_finite()) return std::nullopt;
  const Numeric rounded = value.scale == shape->scale ? value : Round(value, shape->scale, arena);
  if (!rounded.is_small()) return std::nullopt;
  const auto limit = static_cast<UInt128>(kPowersOfTen[shape->precision]);
  if (Magnitude(rounded.coefficient()) >= limit) return std::nullopt;
  return rounded;
}

std::optional<Numeric> ShortestDecimal(double value, Arena& arena) {
  if (!std::isfinite(value)) return std::nullopt;
  char digits[32];
  const char* end =
      std::to_chars(digits, std::end(digits), value, std::chars_format::scientific).ptr;
  return ParseNumeric({digits, static_cast<size_t>(end - digits)}, arena);
}

Numeric DivideToScale(const Numeric& dividend, const Numeric& divisor, int32_t scale,
                      Arena& arena) {
  if (divisor.is_zero()) ThrowDivisionByZero();
  const int32_t shift = scale - dividend.scale + divisor.scale;
  Int128 shifted = 0;
  if (dividend.is_small() && divisor.is_small() && shift >= 0 && shift <= kMaxPowerOfTen &&
      !__builtin_mul_overflow(dividend.coefficient(), kPowersOfTen[shift], &shifted)) {
    const UInt128 by = Magnitude(divisor.coefficient());
    const UInt128 rounded = (Magnitude(shifted) + by / 2) / by;
    const bool is_negative = (shifted < 0) != (divisor.coefficient() < 0);
    return Numeric::Small(static_cast<Int128>(is_negative ? 0 - rounded : rounded), scale);
  }
  // One decimal more decides the rounding.
  const Numeric unit = Numeric::Small(1, scale + 1);
  const Numeric units = DivideTruncating(dividend, Multiply(divisor, unit, arena), arena);
  return Round(Multiply(units, unit, arena), scale, arena);
}

}  // namespace freshet
