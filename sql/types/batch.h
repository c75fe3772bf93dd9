// Rows travel in batches: columns of equal length, and a weight for each row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sql/types/column.h"

namespace freshet {

// Producers end a batch at about whichever of these comes first.
inline constexpr size_t kBatchRows = 4096;
inline constexpr size_t kBatchBytes = size_t{1} << 20;

struct Batch {
  size_t size() const { return weights.size(); }
  bool empty() const { return weights.empty(); }
  size_t bytes() const;

  Batch Take(std::span<const uint32_t> rows) const;
  Batch Select(std::span<const uint32_t> column_indexes) const;

  std::vector<Column> columns;
  std::vector<int64_t> weights;  // +n adds n copies of the row, and -n takes n back. Never 0.
};

// Batches that are pulled one at a time.
class BatchStream {
 public:
  virtual ~BatchStream() = default;

  // Nothing at the end. A batch may be empty.
  virtual std::optional<Batch> Next() = 0;
};

}  // namespace freshet
