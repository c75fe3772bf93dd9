// A cell is one value of any type as bytes, the form in which arrays, records and maps hold their
// parts. Code that only moves parts about need not know their type.
//
// What is held as a std::string_view is its own cell. A numeric is as in value_codec.h, and any
// other value is its little-endian bytes. A list of cells is their count, then the offset at which
// each ends, with the top bit set for NULL, and then their bytes. Those numbers take four bytes
// each, and a list of no cells takes no bytes at all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "sql/types/column.h"

namespace freshet {

using Cell = std::optional<std::string_view>;  // Nothing for NULL.

// Throws 54000 past kMaxValueBytes.
void CheckValueSize(size_t bytes);

Numeric NumericFromCell(std::string_view cell);

// T is the C++ type of the cell's SQL type, or its wrapper. The result may point into the cell.
template <typename T>
T FromCell(std::string_view cell) {
  if constexpr (std::is_same_v<T, Numeric>) {
    return NumericFromCell(cell);
  } else if constexpr (std::is_same_v<T, std::string_view> || requires(T value) { value.bytes; }) {
    return T{cell};
  } else {
    T value;
    std::memcpy(&value, cell.data(), sizeof value);
    return value;
  }
}

// The result points into the column or into `scratch`, which it overwrites.
Cell CellAt(const Column& column, size_t row, std::string& scratch);

// Adds a row, with its own copy of the cell's bytes.
void AppendCell(Cell cell, ColumnBuilder& out);

// Adds a row that may point into the cell, so `out` must Retain the column that the cell is from.
void AppendBorrowedCell(Cell cell, ColumnBuilder& out);

// Reads a list in place.
class CellList {
 public:
  CellList() = default;
  explicit CellList(std::string_view bytes)
      : bytes_(bytes.data()), size_(bytes.empty() ? 0 : Word(0)) {}

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  Cell operator[](size_t index) const {
    const uint32_t end = Word(index + 1);
    if ((end & kNullBit) != 0) return std::nullopt;
    const uint32_t start = index == 0 ? 0 : Word(index) & ~kNullBit;
    return std::string_view(bytes_ + (size_ + 1) * sizeof(uint32_t) + start, end - start);
  }

  static constexpr uint32_t kNullBit = uint32_t{1} << 31;

 private:
  uint32_t Word(size_t index) const {
    uint32_t word = 0;
    std::memcpy(&word, bytes_ + index * sizeof word, sizeof word);
    return word;
  }

  const char* bytes_ = nullptr;
  size_t size_ = 0;
};

// Collects copies of cells, and throws as soon as they pass kMaxValueBytes. One that is used again
// and again stops allocating.
class CellListBuilder {
 public:
  size_t size() const { return ends_.size(); }
  Cell operator[](size_t index) const;  // Lasts until the next change.

  void Add(Cell cell);
  void AddNull() { Add(std::nullopt); }
  void AddAll(CellList cells);
  void AddRow(const Column& column, size_t row);

  // T is as for FromCell.
  template <typename T>
  void AddValue(const T& value) {
    if constexpr (std::is_same_v<T, Numeric>) {
      AddNumeric(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      AddFloat(value);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      Add(std::string_view(value));
    } else if constexpr (requires { value.bytes; }) {
      Add(value.bytes);
    } else {
      Add(std::string_view(reinterpret_cast<const char*>(&value), sizeof value));
    }
  }

  void Clear();

  // `header` and then the list. Leaves the builder empty.
  std::string_view Finish(Arena& arena, std::string_view header = {});

 private:
  void AddNumeric(const Numeric& value);
  void AddFloat(float value);
  void AddFloat(double value);

  std::vector<uint32_t> ends_;
  std::string bytes_;
  std::string scratch_;
};

}  // namespace freshet
