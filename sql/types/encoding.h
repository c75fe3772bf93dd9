// The three stored forms of rows: keys, rows and column chunks. Each is written and read a column
// at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/batch.h"

namespace freshet {

// One byte string a row, in one buffer.
struct ByteRows {
  size_t size() const { return offsets.empty() ? 0 : offsets.size() - 1; }
  std::string_view operator[](size_t row) const {
    return {data.get() + offsets[row], offsets[row + 1] - offsets[row]};
  }

  std::unique_ptr<char[]> data;
  std::vector<size_t> offsets;
};

struct SortOrder {
  bool descending = false;
  bool nulls_first = false;
  bool operator==(const SortOrder&) const = default;
};

// Keys compare as bytes the way their values compare in SQL, and equal values (2.5 and 2.50, NULL
// and NULL) give equal bytes. No key is a prefix of another of the same types, and the key of the
// first columns is a prefix of the key of them all. `orders` is empty, or has one for each column.
ByteRows EncodeKeys(std::span<const Column> columns, size_t rows,
                    std::span<const SortOrder> orders = {});

// Reads ascending keys. The column of a type that HasSeveralForms holds some equal value.
std::vector<Column> DecodeKeys(std::span<const std::string_view> keys, std::span<const Type> types);

// Rows keep their written form: equal bytes mean identical values, and the reverse. Never empty.
ByteRows EncodeRows(std::span<const Column> columns, size_t rows);

// The columns own copies of their strings. `wanted` lists columns by index, in any order.
std::vector<Column> DecodeRows(std::span<const std::string_view> rows, std::span<const Type> types);
std::vector<Column> DecodeRows(std::span<const std::string_view> rows, std::span<const Type> types,
                               std::span<const uint32_t> wanted);

// Takes from the front of each view the row that it starts with. Decoding ignores what follows one.
void SkipRows(std::span<std::string_view> rows, std::span<const Type> types);

// A whole batch with its weights, laid out so that columns that are not wanted are skipped.
std::string EncodeChunk(const Batch& batch);
Batch DecodeChunk(std::string_view chunk, std::span<const Type> types,
                  std::span<const uint32_t> wanted);
size_t ChunkWidth(std::string_view chunk);  // How many columns it has.

}  // namespace freshet
