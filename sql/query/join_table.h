// The rows of one input of a join, chained by key in the order in which they came.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sql/dataflow/key_index.h"
#include "sql/query/row_buffer.h"

namespace freshet {

inline constexpr uint32_t kNoRow = UINT32_MAX;

class JoinTable {
 public:
  explicit JoinTable(std::span<const Type> types) : buffer_(types) {}

  // Keeps every row, but only the `matchable` ones can be found.
  void Add(const Batch& batch, std::span<const uint32_t> key_columns,
           std::span<const uint32_t> matchable);

  void Finish() { rows_ = buffer_.Finish(); }
  const Batch& rows() const { return rows_; }

  // For each row of `probe`, its first match or kNoRow.
  std::vector<uint32_t> FirstMatches(const Batch& probe,
                                     std::span<const uint32_t> key_columns) const;
  uint32_t NextMatch(uint32_t row) const { return next_[row]; }

  size_t bytes();

 private:
  struct Chain {
    uint32_t first = kNoRow;
    uint32_t last = kNoRow;
  };

  RowBuffer buffer_;
  Batch rows_;
  KeyIndex index_;
  std::vector<Chain> chains_;   // By key.
  std::vector<uint32_t> next_;  // By row.
};

}  // namespace freshet
