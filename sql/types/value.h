// A boxed value, for constants and parameters. Rows never travel this way.
#pragma once

#include <cstddef>
#include <string_view>

#include "sql/types/column.h"

namespace freshet {

// A column of one row, so it owns its string and is cheap to copy.
class Value {
 public:
  static Value Null(Type type);
  static Value At(const Column& column, size_t row);  // Keeps no hold on `column`.
  static Value Text(std::string_view text, Type type = TypeId::kText);
  static Value Finish(ColumnBuilder& one_row) { return Value(one_row.Finish()); }

  template <typename T>
  static Value Of(Type type, T value) {
    ColumnBuilder builder(type, 1);
    builder.Append(value);
    return At(builder.Finish(), 0);
  }

  Type type() const { return column_.type(); }
  bool is_null() const { return column_.IsNull(0); }
  const Column& column() const { return column_; }

  template <typename T>
  T Get() const {
    return column_.values<T>()[0];
  }

  Column Repeat(size_t rows) const;

  // Same type and written form: 2.5 differs from 2.50 here, and NULL equals NULL.
  bool operator==(const Value& other) const;

 private:
  explicit Value(Column column) : column_(std::move(column)) {}
  Column column_;
};

}  // namespace freshet
