// Java's conversions of numbers to integers, which never fail.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "sql/types/numeric.h"

namespace freshet {

inline int32_t WrapToInt(int64_t value) noexcept { return static_cast<int32_t>(value); }

template <typename T>
int64_t Saturate(double value) noexcept {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  return value >= static_cast<double>(Limits::max()) ? Limits::max() : static_cast<T>(value);
}

// The low bits of the whole part.
inline int64_t WrapDecimal(const Numeric& value, Arena& arena) noexcept {
  if (!value.is_finite()) return 0;
  Numeric whole = value.scale == 0 ? value : Truncate(value, 0, arena);
  if (!whole.is_small()) whole = Modulo(whole, Numeric::Small(Int128{1} << 64, 0), arena);
  return static_cast<int64_t>(whole.coefficient());
}

}  // namespace freshet
