// A column is an immutable array of one type's values with a bit for each NULL.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "sql/types/arena.h"
#include "sql/types/type.h"

namespace freshet {

// Cheap to copy. The value of a NULL row is all zero bytes, which is valid in every type.
class Column {
 public:
  Column() = default;

  Type type() const { return type_; }
  size_t size() const { return size_; }

  // T is the type's C++ type (type.h), or the integer that a date or timestamp holds.
  template <typename T>
  std::span<const T> values() const {
    return {static_cast<const T*>(values_), size_};
  }

  // Bit `row % 64` of word `row / 64` is set for NULL. A null pointer means that there is none.
  const uint64_t* null_bits() const { return null_bits_; }
  bool IsNull(size_t row) const {
    return null_bits_ != nullptr && ((null_bits_[row / 64] >> (row % 64)) & 1) != 0;
  }

  // The memory that this keeps alive, some of which other columns may share.
  size_t bytes() const;

  // The given rows, in that order, sharing this column's strings.
  Column Take(std::span<const uint32_t> rows) const;

  // The same values under another type of the same layout.
  Column As(Type type) const;

 private:
  friend class ColumnBuilder;
  struct Storage;

  Type type_;
  size_t size_ = 0;
  const void* values_ = nullptr;
  const uint64_t* null_bits_ = nullptr;
  std::shared_ptr<const Storage> storage_;
};

// Strings and large numerics that are added must point into arena(), or into a retained column.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(Type type, size_t capacity = 0);

  Type type() const { return type_; }
  size_t size() const { return size_; }
  Arena& arena() { return arena_; }

  template <typename T>
  void Append(T value) {
    Extend<T>(1)[0] = value;
  }

  // Adds `count` rows for the caller to fill. The span lasts until rows are added again.
  template <typename T>
  std::span<T> Extend(size_t count) {
    if (size_ + count > capacity_) [[unlikely]]
      Grow(size_ + count);
    size_ += count;
    return {reinterpret_cast<T*>(values_.get()) + (size_ - count), count};
  }

  void AppendNull();

  // Makes an added row NULL, and zeroes its value.
  void SetNull(size_t row);

  // Adds rows of `source`, whose layout is the same, with copies of their strings.
  void AppendCopies(const Column& source, std::span<const uint32_t> rows);
  void AppendCopies(const Column& source);

  // Keeps alive whatever the values of `source` point into.
  void Retain(const Column& source);

  // Takes back the last rows.
  void Truncate(size_t size);

  // Leaves the builder empty.
  Column Finish();

 private:
  void Grow(size_t least_capacity);
  template <typename RowAt>
  void CopyRows(const Column& source, size_t count, RowAt row_at);

  Type type_;
  size_t width_;
  size_t size_ = 0;
  size_t capacity_ = 0;
  std::unique_ptr<std::byte[]> values_;
  std::vector<uint64_t> null_bits_;  // Only as long as the last NULL needs.
  Arena arena_;
  std::vector<std::shared_ptr<const Arena>> retained_;
};

}  // namespace freshet
