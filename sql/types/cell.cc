#include "sql/types/cell.h"

#include <fmt/core.h>

#include <algorithm>

#include "sql/types/sql_error.h"
#include "sql/types/value_codec.h"

namespace freshet {
namespace {

template <typename T>
std::string_view ToCell(const T& value, std::string& scratch) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return value;
  } else {
    using Codec = std::conditional_t<std::is_same_v<T, Numeric>, NumericCodec, FixedCodec<T>>;
    scratch.resize(Codec::Size(value));
    Codec::Write(value, scratch.data());
    return scratch;
  }
}

}  // namespace

void CheckValueSize(size_t bytes) {
  if (bytes <= kMaxValueBytes) return;
  throw SqlError(SqlState::kProgramLimitExceeded,
                 fmt::format("value is larger than {} MB", kMaxValueBytes >> 20));
}

Numeric NumericFromCell(std::string_view cell) {
  const char* in = cell.data();
  return NumericCodec::Read(in);
}

Cell CellAt(const Column& column, size_t row, std::string& scratch) {
  if (column.IsNull(row)) return std::nullopt;
  return VisitPhysical(column.type().id, [&]<typename T>(std::type_identity<T>) {
    return ToCell(column.values<T>()[row], scratch);
  });
}

void AppendCell(Cell cell, ColumnBuilder& out) {
  if (!cell) return out.AppendNull();
  VisitPhysical(out.type().id, [&out, bytes = *cell]<typename T>(std::type_identity<T>) {
    out.Append(CopyValue(FromCell<T>(bytes), out.arena()));
  });
}

void AppendBorrowedCell(Cell cell, ColumnBuilder& out) {
  if (!cell) return out.AppendNull();
  VisitPhysical(out.type().id, [&out, bytes = *cell]<typename T>(std::type_identity<T>) {
    out.Append(FromCell<T>(bytes));
  });
}

Cell CellListBuilder::operator[](size_t index) const {
  if ((ends_[index] & CellList::kNullBit) != 0) return std::nullopt;
  const uint32_t start = index == 0 ? 0 : ends_[index - 1] & ~CellList::kNullBit;
  return std::string_view(bytes_).substr(start, ends_[index] - start);
}

void CellListBuilder::Add(Cell cell) {
  const std::string_view added = cell.value_or("");
  CheckValueSize(bytes_.size() + added.size() + (ends_.size() + 2) * sizeof(uint32_t));
  bytes_ += added;
  ends_.push_back(static_cast<uint32_t>(bytes_.size()) | (cell ? 0 : CellList::kNullBit));
}

void CellListBuilder::AddAll(CellList cells) {
  for (size_t i = 0; i < cells.size(); ++i) Add(cells[i]);
}

void CellListBuilder::AddRow(const Column& column, size_t row) {
  Add(CellAt(column, row, scratch_));
}

void CellListBuilder::AddNumeric(const Numeric& value) { Add(ToCell(value, scratch_)); }
void CellListBuilder::AddFloat(float value) { Add(ToCell(value, scratch_)); }
void CellListBuilder::AddFloat(double value) { Add(ToCell(value, scratch_)); }

void CellListBuilder::Clear() {
  ends_.clear();
  bytes_.clear();
}

std::string_view CellListBuilder::Finish(Arena& arena, std::string_view header) {
  if (ends_.empty()) return arena.Copy(header);
  const size_t ends_bytes = ends_.size() * sizeof(uint32_t);
  const size_t size = header.size() + sizeof(uint32_t) + ends_bytes + bytes_.size();
  char* const start = arena.Allocate(size);
  char* out = std::ranges::copy(header, start).out;
  out = FixedCodec<uint32_t>::Write(static_cast<uint32_t>(ends_.size()), out);
  std::memcpy(out, ends_.data(), ends_bytes);
  std::ranges::copy(bytes_, out + ends_bytes);
  Clear();
  return {start, size};
}

}  // namespace freshet
