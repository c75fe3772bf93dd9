// Lists of neighbouring columns, with which plans select and renumber them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace freshet {

inline std::vector<uint32_t> ColumnRange(size_t count, size_t first = 0) {
  std::vector<uint32_t> columns(count);
  std::iota(columns.begin(), columns.end(), static_cast<uint32_t>(first));
  return columns;
}

// The first `count` columns, less `others`.
inline std::vector<uint32_t> ColumnsExcept(size_t count, const std::vector<uint32_t>& others) {
  std::vector<uint32_t> columns = ColumnRange(count);
  for (const uint32_t other : others) std::erase(columns, other);
  return columns;
}

}  // namespace freshet
