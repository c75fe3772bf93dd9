// Builds ByteRows a column at a time: first every column adds its sizes, and then every column
// writes its values.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "sql/types/encoding.h"

namespace freshet {

inline constexpr auto kSkipRow = [](size_t /*row*/) {};

// Calls visit(row) for each of the first `rows` that is not NULL, and visit_null(row) for the rest.
template <typename Visit, typename VisitNull>
void ForEachRow(const Column& column, size_t rows, Visit visit, VisitNull visit_null) {
  const uint64_t* null_bits = column.null_bits();
  if (null_bits == nullptr) {
    for (size_t row = 0; row < rows; ++row) visit(row);
    return;
  }
  for (size_t row = 0; row < rows; ++row) {
    if ((null_bits[row / 64] >> (row % 64) & 1) != 0) {
      visit_null(row);
    } else {
      visit(row);
    }
  }
}

// A row's slot holds its size, then where its next byte goes, and so at last its end.
class ByteRowsWriter {
 public:
  ByteRowsWriter(size_t rows, size_t initial_size) {
    rows_.offsets.assign(rows + 1, initial_size);
    rows_.offsets[0] = 0;
  }

  std::span<size_t> slots() { return std::span(rows_.offsets).subspan(1); }

  // Turns the sizes into positions in the buffer that it returns.
  char* Allocate() {
    size_t total = 0;
    for (size_t& slot : slots()) total += std::exchange(slot, total);
    rows_.data = std::make_unique_for_overwrite<char[]>(total);
    return rows_.data.get();
  }

  ByteRows Finish() { return std::move(rows_); }

 private:
  ByteRows rows_;
};

}  // namespace freshet
