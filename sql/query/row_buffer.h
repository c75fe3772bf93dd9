// Gathers many batches into one set of columns, and cuts bounded batches out of those again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sql/types/batch.h"

namespace freshet {

// Holds copies, so that a few rows do not keep their whole batches alive.
class RowBuffer {
 public:
  explicit RowBuffer(std::span<const Type> types);

  size_t size() const { return size_; }
  size_t bytes();

  // Throws 54000 when the rows could no longer be numbered in 32 bits.
  void Append(const Batch& batch, std::span<const uint32_t> rows);
  void Append(const Batch& batch);

  // Leaves the buffer empty.
  Batch Finish();

 private:
  void CountRows(size_t rows);

  std::vector<ColumnBuilder> columns_;
  size_t size_ = 0;
};

Batch BatchOf(std::vector<Column> columns, size_t rows);  // Each row has weight 1.

// Like Batch::Take, but with weight 1, and the result keeps no hold on `batch`.
Batch CopyRows(const Batch& batch, std::span<const uint32_t> rows);

std::vector<uint32_t> RowsBetween(size_t first, size_t end);

size_t MeanRowBytes(const Batch& batch);

// How many rows of that size make a batch: at least one.
size_t RowsPerBatch(size_t row_bytes);

}  // namespace freshet
