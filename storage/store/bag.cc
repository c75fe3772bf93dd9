#include "storage/store/bag.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>

namespace freshet::storage {
namespace {

// Up to this many distinct rows, comparing them all is quicker than hashing.
constexpr size_t kFewRows = 8;

struct WeightedRow {
  std::string_view row;
  int64_t weight;
};

// Sums weights by row, and keeps rows in the order in which they first came.
class RowSums {
 public:
  void Add(std::string_view row, int64_t weight) {
    const size_t position = PositionOf(row);
    if (position == rows_.size()) rows_.push_back({row, 0});
    rows_[position].weight += weight;
  }

  void AppendTo(std::string& bag) const {
    for (const auto& [row, weight] : rows_) {
      if (weight != 0) AppendToBag(row, weight, bag);
    }
  }

 private:
  size_t PositionOf(std::string_view row) {
    if (rows_.size() < kFewRows) {
      return static_cast<size_t>(std::ranges::find(rows_, row, &WeightedRow::row) - rows_.begin());
    }
    for (size_t i = positions_.size(); i < rows_.size(); ++i) positions_.emplace(rows_[i].row, i);
    return positions_.try_emplace(row, rows_.size()).first->second;
  }

  absl::InlinedVector<WeightedRow, kFewRows> rows_;
  absl::flat_hash_map<std::string_view, size_t> positions_;
};

}  // namespace

bool MayCancel(std::string_view bag) {
  bool found = false;
  ForEachInBag(bag, [&](std::string_view, int64_t weight) { found |= weight <= 0; });
  return found;
}

void AppendConsolidated(std::string_view bag, std::string& out) {
  RowSums sums;
  ForEachInBag(bag, [&](std::string_view row, int64_t weight) { sums.Add(row, weight); });
  sums.AppendTo(out);
}

void ConsolidateBag(std::string& bag) {
  if (!MayCancel(bag)) return;
  std::string consolidated;
  AppendConsolidated(bag, consolidated);
  bag = std::move(consolidated);
}

}  // namespace freshet::storage
