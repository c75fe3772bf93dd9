#include "wire/parquet/statistics.h"

#include "sql/types/utf8.h"

namespace freshet::parquet {

void Statistics::Merge(const Statistics& other) {
  nulls += other.nulls;
  if (other.values == 0) return;
  least_integer = std::min(least_integer, other.least_integer);
  greatest_integer = std::max(greatest_integer, other.greatest_integer);
  least_float = std::min(least_float, other.least_float);
  greatest_float = std::max(greatest_float, other.greatest_float);
  has_nan |= other.has_nan;
  if (values == 0 || other.least_prefix_ < least_prefix_) least_prefix_ = other.least_prefix_;
  if (other.greatest_prefix_ > greatest_prefix_) greatest_prefix_ = other.greatest_prefix_;
  values += other.values;
}

std::string Statistics::LowerBytes() const {
  return std::string(TruncateToBytes(least_prefix_, kBoundBytes));
}

std::optional<std::string> Statistics::UpperBytes() const {
  if (greatest_prefix_.size() <= kBoundBytes) return greatest_prefix_;
  std::string bound = greatest_prefix_.substr(0, kBoundBytes);
  while (!bound.empty() && static_cast<uint8_t>(bound.back()) >= 0x7f) bound.pop_back();
  if (bound.empty()) return std::nullopt;
  ++bound.back();
  return bound;
}

}  // namespace freshet::parquet
