#include "sql/query/row_buffer.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "sql/types/sql_error.h"

namespace freshet {
namespace {

constexpr size_t kMaxBufferedRows = size_t{1} << 31;

size_t PayloadBytes(const Column& column) {
  size_t bytes = column.size() * ValueWidth(column.type().id);
  VisitPhysical(column.type().id, [&]<typename T>(std::type_identity<T>) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      for (const std::string_view text : column.values<T>()) bytes += text.size();
    }
  });
  return bytes;
}

}  // namespace

RowBuffer::RowBuffer(std::span<const Type> types) {
  columns_.reserve(types.size());
  for (const Type type : types) columns_.emplace_back(type);
}

size_t RowBuffer::bytes() {
  size_t total = size_ * sizeof(int64_t);
  for (ColumnBuilder& column : columns_) {
    // An array that doubles has up to twice the room that its values need.
    total += 2 * size_ * ValueWidth(column.type().id) + column.arena().bytes();
  }
  return total;
}

void RowBuffer::CountRows(size_t rows) {
  size_ += rows;
  if (size_ > kMaxBufferedRows) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("cannot sort, join or group more than {} rows", kMaxBufferedRows));
  }
}

void RowBuffer::Append(const Batch& batch, std::span<const uint32_t> rows) {
  if (rows.empty()) return;
  CountRows(rows.size());
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i].AppendCopies(batch.columns[i], rows);
}

void RowBuffer::Append(const Batch& batch) {
  if (batch.empty()) return;
  CountRows(batch.size());
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i].AppendCopies(batch.columns[i]);
}

Batch RowBuffer::Finish() {
  std::vector<Column> columns;
  columns.reserve(columns_.size());
  for (ColumnBuilder& column : columns_) columns.push_back(column.Finish());
  return BatchOf(std::move(columns), std::exchange(size_, 0));
}

Batch BatchOf(std::vector<Column> columns, size_t rows) {
  return {.columns = std::move(columns), .weights = std::vector<int64_t>(rows, 1)};
}

Batch CopyRows(const Batch& batch, std::span<const uint32_t> rows) {
  std::vector<Column> columns;
  columns.reserve(batch.columns.size());
  for (const Column& column : batch.columns) {
    ColumnBuilder copy(column.type(), rows.size());
    copy.AppendCopies(column, rows);
    columns.push_back(copy.Finish());
  }
  return BatchOf(std::move(columns), rows.size());
}

std::vector<uint32_t> RowsBetween(size_t first, size_t end) {
  std::vector<uint32_t> rows(end - first);
  std::iota(rows.begin(), rows.end(), static_cast<uint32_t>(first));
  return rows;
}

size_t MeanRowBytes(const Batch& batch) {
  if (batch.empty()) return 0;
  size_t total = 0;
  for (const Column& column : batch.columns) total += PayloadBytes(column);
  return total / batch.size();
}

size_t RowsPerBatch(size_t row_bytes) {
  return std::clamp<size_t>(kBatchBytes / std::max<size_t>(row_bytes, 1), 1, kBatchRows);
}

}  // namespace freshet
