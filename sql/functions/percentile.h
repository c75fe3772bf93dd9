// Where a percentile lies among values that are in order, and how it is interpolated.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "sql/types/datetime.h"

namespace freshet {

struct PercentilePlace {
  size_t rank = 0;   // From 0.
  double share = 0;  // Of the way to the next value.
};

inline bool IsFraction(double fraction) { return fraction >= 0 && fraction <= 1; }

// `count` is positive.
inline PercentilePlace DiscretePlace(double fraction, size_t count) {
  const auto reached = static_cast<size_t>(std::ceil(fraction * static_cast<double>(count)));
  return {std::max<size_t>(reached, 1) - 1};
}

inline PercentilePlace ContinuousPlace(double fraction, size_t count) {
  const double place = fraction * static_cast<double>(count - 1);
  return {static_cast<size_t>(place), place - std::floor(place)};
}

inline double Interpolate(double low, double high, double share) {
  return low + share * (high - low);
}

inline Interval Interpolate(const Interval& low, const Interval& high, double share) {
  return Add(Multiply(Subtract(high, low), share), low);
}

}  // namespace freshet
