#include "sql/types/array.h"

#include <fmt/core.h>

#include <limits>

#include "sql/types/sql_error.h"
#include "storage/runtime/check.h"

namespace freshet {

std::vector<ArrayDimension> Array::dimensions() const {
  std::vector<ArrayDimension> all(rank());
  for (size_t i = 0; i < all.size(); ++i) all[i] = dimension(i);
  return all;
}

Cell Array::At(std::span<const int32_t> subscripts) const {
  if (bytes.empty() || subscripts.size() != rank()) return std::nullopt;
  int64_t index = 0;
  for (size_t i = 0; i < subscripts.size(); ++i) {
    const ArrayDimension bounds = dimension(i);
    const int64_t offset = int64_t{subscripts[i]} - bounds.lower;
    if (offset < 0 || offset >= bounds.length) return std::nullopt;
    index = index * bounds.length + offset;
  }
  return elements()[static_cast<size_t>(index)];
}

void CheckArrayRank(size_t rank) {
  if (rank <= kMaxArrayDimensions) return;
  throw SqlError(SqlState::kProgramLimitExceeded,
                 fmt::format("number of array dimensions ({}) exceeds the maximum allowed ({})",
                             rank, kMaxArrayDimensions));
}

Array MakeArray(CellListBuilder& elements, Arena& arena) {
  const ArrayDimension only = {.length = static_cast<int32_t>(elements.size())};
  return MakeArray(elements, {&only, 1}, arena);
}

Array MakeArray(CellListBuilder& elements, std::span<const ArrayDimension> dimensions,
                Arena& arena) {
  CheckArrayRank(dimensions.size());
  if (elements.size() == 0) return {};

  size_t count = 1;
  for (const ArrayDimension bounds : dimensions) {
    count *= static_cast<size_t>(bounds.length);
    if (int64_t{bounds.lower} + bounds.length <= std::numeric_limits<int32_t>::max()) continue;
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("array lower bound is too large: {}", bounds.lower));
  }
  FRESHET_CHECK(!dimensions.empty() && count == elements.size(),
                "{} elements do not fill dimensions for {}", elements.size(), count);

  char header[1 + kMaxArrayDimensions * sizeof(ArrayDimension)];
  header[0] = static_cast<char>(dimensions.size());
  std::memcpy(header + 1, dimensions.data(), dimensions.size_bytes());
  return {elements.Finish(arena, {header, 1 + dimensions.size_bytes()})};
}

Array ArrayOfRows(const Column& column, std::span<const uint32_t> rows, Arena& arena) {
  CellListBuilder elements;
  for (const uint32_t row : rows) elements.AddRow(column, row);
  return MakeArray(elements, arena);
}

Array ArrayOfRows(const Column& column, Arena& arena) {
  CellListBuilder elements;
  for (size_t row = 0; row < column.size(); ++row) elements.AddRow(column, row);
  return MakeArray(elements, arena);
}

void AppendElements(Array array, ColumnBuilder& out) {
  const CellList elements = array.elements();
  for (size_t i = 0; i < elements.size(); ++i) AppendCell(elements[i], out);
}

Column ElementsOf(Array array, Type element) {
  ColumnBuilder out(element, array.size());
  AppendElements(array, out);
  return out.Finish();
}

}  // namespace freshet
