// The bounds of a leaf's values, by which readers skip files and row groups.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "sql/types/numeric.h"

namespace freshet::parquet {

// Only the pair of bounds that suits the leaf is used, and only if there are `values`.
class Statistics {
 public:
  void AddNull() { ++nulls; }

  // Also a boolean, a date, a timestamp or a decimal's coefficient.
  void AddInteger(Int128 value) {
    least_integer = std::min(least_integer, value);
    greatest_integer = std::max(greatest_integer, value);
    ++values;
  }

  void AddFloat(double value) {
    has_nan |= std::isnan(value);
    least_float = std::min(least_float, value);
    greatest_float = std::max(greatest_float, value);
    ++values;
  }

  void AddBytes(std::string_view value) {
    value = value.substr(0, kBoundBytes + 1);
    if (values == 0 || value < least_prefix_) least_prefix_ = value;
    if (value > greatest_prefix_) greatest_prefix_ = value;
    ++values;
  }

  void Merge(const Statistics& other);

  // Bounds of at most kBoundBytes, which are UTF-8 if the values are. There may be no such upper
  // one.
  std::string LowerBytes() const;
  std::optional<std::string> UpperBytes() const;
  bool has_exact_bytes() const {
    return std::max(least_prefix_.size(), greatest_prefix_.size()) <= kBoundBytes;
  }

  int64_t nulls = 0;
  int64_t values = 0;
  Int128 least_integer = kMaxSmallCoefficient;
  Int128 greatest_integer = -kMaxSmallCoefficient;
  double least_float = std::numeric_limits<double>::infinity();
  double greatest_float = -std::numeric_limits<double>::infinity();
  bool has_nan = false;  // Readers disagree on where it sorts, so then there are no bounds.

 private:
  static constexpr size_t kBoundBytes = 64;

  std::string least_prefix_;
  std::string greatest_prefix_;
};

}  // namespace freshet::parquet
