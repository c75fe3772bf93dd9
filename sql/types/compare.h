// SQL's ordering of values that are not NULL. Compare gives -1, 0 or 1 for every physical type
// (numeric.h has Numeric's). NaN is greatest and equals itself, -0 equals 0, intervals go by their
// span and strings by their bytes.
#pragma once

#include <cmath>
#include <concepts>
#include <string_view>
#include <type_traits>

#include "sql/types/datetime.h"
#include "sql/types/numeric.h"

namespace freshet {

// Types whose own operators already order them as SQL does.
template <typename T>
concept PlainlyOrdered =
    std::integral<T> || std::same_as<T, Int128> || std::same_as<T, Date> ||
    std::same_as<T, Timestamp> || std::same_as<T, TimestampTz> || std::same_as<T, Time>;

template <PlainlyOrdered T>
int Compare(T left, T right) {
  return int{right < left} - int{left < right};
}

template <std::floating_point T>
int Compare(T left, T right) {
  if (std::isunordered(left, right)) [[unlikely]]
    return int{std::isnan(left)} - int{std::isnan(right)};
  return int{right < left} - int{left < right};
}

inline int Compare(std::string_view left, std::string_view right) {
  return Compare(left.compare(right), 0);
}

inline int Compare(const Interval& left, const Interval& right) {
  return Compare(IntervalSpan(left), IntervalSpan(right));
}

template <typename T>
bool SqlEqual(const T& left, const T& right) {
  if constexpr (PlainlyOrdered<T> || std::is_same_v<T, std::string_view>) {
    return left == right;
  } else {
    return Compare(left, right) == 0;
  }
}

template <typename T>
bool SqlLess(const T& left, const T& right) {
  if constexpr (PlainlyOrdered<T>) {
    return left < right;
  } else {
    return Compare(left, right) < 0;
  }
}

}  // namespace freshet
