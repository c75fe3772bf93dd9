#include "sql/types/batch.h"

namespace freshet {

size_t Batch::bytes() const {
  size_t total = weights.capacity() * sizeof(int64_t);
  for (const Column& column : columns) total += sizeof(Column) + column.bytes();
  return total;
}

Batch Batch::Take(std::span<const uint32_t> rows) const {
  Batch taken;
  taken.columns.reserve(columns.size());
  for (const Column& column : columns) taken.columns.push_back(column.Take(rows));
  taken.weights.resize(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) taken.weights[i] = weights[rows[i]];
  return taken;
}

Batch Batch::Select(std::span<const uint32_t> column_indexes) const {
  Batch selected{.weights = weights};
  selected.columns.reserve(column_indexes.size());
  for (const uint32_t index : column_indexes) selected.columns.push_back(columns[index]);
  return selected;
}

}  // namespace freshet
