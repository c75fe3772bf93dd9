#include "sql/types/column.h"

#include <algorithm>
#include <utility>

namespace freshet {

struct Column::Storage {
  std::unique_ptr<std::byte[]> values;
  std::vector<uint64_t> null_bits;
  std::vector<std::shared_ptr<const Arena>> arenas;
  size_t bytes = 0;
};

size_t Column::bytes() const { return storage_ ? storage_->bytes : 0; }

Column Column::Take(std::span<const uint32_t> rows) const {
  ColumnBuilder taken(type_, rows.size());
  taken.Retain(*this);
  VisitPhysical(type_.id, [&]<typename T>(std::type_identity<T>) {
    const std::span<const T> from = values<T>();
    const std::span<T> to = taken.Extend<T>(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) to[i] = from[rows[i]];
  });
  if (null_bits_ != nullptr) {
    for (size_t i = 0; i < rows.size(); ++i) {
      if (IsNull(rows[i])) taken.SetNull(i);
    }
  }
  return taken.Finish();
}

Column Column::As(Type type) const {
  Column retyped = *this;
  retyped.type_ = type;
  return retyped;
}

ColumnBuilder::ColumnBuilder(Type type, size_t capacity)
    : type_(type), width_(ValueWidth(type.id)) {
  if (capacity > 0) Grow(capacity);
}

void ColumnBuilder::Grow(size_t least_capacity) {
  capacity_ = std::max(least_capacity, 2 * capacity_);
  auto grown = std::make_unique_for_overwrite<std::byte[]>(capacity_ * width_);
  if (size_ > 0) std::memcpy(grown.get(), values_.get(), size_ * width_);
  values_ = std::move(grown);
}

void ColumnBuilder::AppendNull() {
  if (size_ == capacity_) Grow(size_ + 1);
  SetNull(size_++);
}

void ColumnBuilder::SetNull(size_t row) {
  if (row / 64 >= null_bits_.size()) null_bits_.resize(row / 64 + 1);
  null_bits_[row / 64] |= uint64_t{1} << (row % 64);
  std::memset(values_.get() + row * width_, 0, width_);
}

template <typename RowAt>
void ColumnBuilder::CopyRows(const Column& source, size_t count, RowAt row_at) {
  const size_t first = size_;
  VisitPhysical(type_.id, [&]<typename T>(std::type_identity<T>) {
    const std::span<const T> from = source.values<T>();
    const std::span<T> to = Extend<T>(count);
    for (size_t i = 0; i < count; ++i) {
      if constexpr (std::is_same_v<T, std::string_view>) {
        to[i] = arena_.Copy(from[row_at(i)]);
      } else if constexpr (std::is_same_v<T, Numeric>) {
        to[i] = from[row_at(i)].CopyTo(arena_);
      } else {
        to[i] = from[row_at(i)];
      }
    }
  });
  if (source.null_bits() == nullptr) return;
  for (size_t i = 0; i < count; ++i) {
    if (source.IsNull(row_at(i))) SetNull(first + i);
  }
}

void ColumnBuilder::AppendCopies(const Column& source, std::span<const uint32_t> rows) {
  CopyRows(source, rows.size(), [rows](size_t i) { return rows[i]; });
}

void ColumnBuilder::AppendCopies(const Column& source) {
  CopyRows(source, source.size(), [](size_t i) { return i; });
}

void ColumnBuilder::Retain(const Column& source) {
  if (!source.storage_) return;
  for (const auto& arena : source.storage_->arenas) {
    if (std::find(retained_.begin(), retained_.end(), arena) == retained_.end())
      retained_.push_back(arena);
  }
}

void ColumnBuilder::Truncate(size_t size) {
  size_ = size;
  if (size / 64 >= null_bits_.size()) return;
  null_bits_.resize(size / 64 + 1);
  null_bits_.back() &= (uint64_t{1} << (size % 64)) - 1;
}

Column ColumnBuilder::Finish() {
  auto storage = std::make_shared<Column::Storage>();
  if (!null_bits_.empty()) null_bits_.resize((size_ + 63) / 64);
  if (arena_.bytes() > 0) retained_.push_back(std::make_shared<Arena>(std::move(arena_)));
  storage->values = std::move(values_);
  storage->null_bits = std::exchange(null_bits_, {});
  storage->arenas = std::exchange(retained_, {});
  storage->bytes = sizeof(Column::Storage) + std::exchange(capacity_, 0) * width_;
  for (const auto& arena : storage->arenas) storage->bytes += arena->bytes();

  Column column;
  column.type_ = type_;
  column.size_ = std::exchange(size_, 0);
  column.values_ = storage->values.get();
  column.null_bits_ = storage->null_bits.empty() ? nullptr : storage->null_bits.data();
  column.storage_ = std::move(storage);
  return column;
}

}  // namespace freshet
