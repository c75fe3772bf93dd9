// For operators to which each copy of a row has a place of its own.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sql/types/batch.h"

namespace freshet {

// Calls visit(batch) with the copies in order, each with weight 1. No weight is negative.
template <typename Visit>
void ForEachBatchOfSingleRows(const Batch& rows, const Visit& visit) {
  if (std::ranges::all_of(rows.weights, [](int64_t weight) { return weight == 1; }))
    return visit(rows);
  std::vector<uint32_t> copies;
  const auto hand_on = [&] {
    Batch batch = rows.Take(copies);
    std::ranges::fill(batch.weights, 1);
    copies.clear();
    visit(batch);
  };
  for (uint32_t row = 0; row < rows.size(); ++row) {
    for (int64_t left = rows.weights[row]; left > 0; --left) {
      copies.push_back(row);
      if (copies.size() == kBatchRows) hand_on();
    }
  }
  if (!copies.empty()) hand_on();
}

}  // namespace freshet
