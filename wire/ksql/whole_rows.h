// Collects rows that are taken whole or not at all: a value that does not fit breaks its message,
// even if nobody wants its column.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/batch.h"
#include "wire/formats/decoding.h"

namespace freshet {

class WholeRows {
 public:
  WholeRows(std::span<const MessageField> fields, std::span<const uint32_t> wanted);

  size_t width() const { return columns_.size(); }
  bool is_wanted(size_t field) const { return columns_[field].is_wanted; }

  // Where the open row's value of a field is added. One that is not wanted needs none.
  ColumnBuilder& builder(size_t field) {
    Target& column = columns_[field];
    if (!column.is_wanted) Empty(column.builder);
    return column.builder;
  }

  // Each of these three ends the open row. A fault lasts until the next.
  void Keep() { ++rows_; }
  const DecodeFault* Break(std::string cause);
  const DecodeFault* BreakAt(size_t field, std::string_view value, std::string_view cause);

  // As decoding.h describes them.
  size_t bytes() const;
  Batch Finish();

 private:
  struct Target {
    std::string name;
    ColumnBuilder builder;
    bool is_wanted = false;
  };

  static void Empty(ColumnBuilder& builder);

  mutable std::vector<Target> columns_;  // A builder shows its arena only to those who may write.
  std::vector<uint32_t> wanted_;
  size_t row_bytes_ = sizeof(int64_t);  // With its weight, and without its strings.
  size_t rows_ = 0;
  DecodeFault fault_;
};

}  // namespace freshet
