// Arrays as PostgreSQL has them: up to six dimensions, each with a lower bound, and NULL elements.
//
// The bytes are the number of dimensions, the length and lower bound of each in four bytes apiece,
// and a list of cells in which the last subscript varies fastest. An empty array has no bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "sql/types/cell.h"

namespace freshet {

inline constexpr size_t kMaxArrayDimensions = 6;

struct ArrayDimension {
  int32_t upper() const { return lower + (length - 1); }
  bool operator==(const ArrayDimension&) const = default;

  int32_t length = 0;
  int32_t lower = 1;
};

struct Array {
  size_t rank() const { return bytes.empty() ? 0 : static_cast<size_t>(bytes[0]); }

  ArrayDimension dimension(size_t index) const {  // From 0.
    ArrayDimension found;
    std::memcpy(&found, bytes.data() + 1 + index * sizeof found, sizeof found);
    return found;
  }
  std::vector<ArrayDimension> dimensions() const;

  CellList elements() const {
    return bytes.empty() ? CellList() : CellList(bytes.substr(1 + rank() * sizeof(ArrayDimension)));
  }
  size_t size() const { return elements().size(); }

  // NULL too if a subscript is out of bounds, or there is not one for each dimension.
  Cell At(std::span<const int32_t> subscripts) const;

  std::string_view bytes;
};

// Throws 54000 past kMaxArrayDimensions.
void CheckArrayRank(size_t rank);

// These leave `elements` empty, unless they throw.
// The first gives one dimension, from 1. The lengths of `dimensions`
// must multiply to the number of elements; too many of them, or a bound that overflows, throws.
Array MakeArray(CellListBuilder& elements, Arena& arena);
Array MakeArray(CellListBuilder& elements, std::span<const ArrayDimension> dimensions,
                Arena& arena);

// One dimension, of the given rows or of all of them.
Array ArrayOfRows(const Column& column, std::span<const uint32_t> rows, Arena& arena);
Array ArrayOfRows(const Column& column, Arena& arena);

// Adds a row for each element, with copies of their bytes. `out` has the element type.
void AppendElements(Array array, ColumnBuilder& out);
Column ElementsOf(Array array, Type element);

}  // namespace freshet
