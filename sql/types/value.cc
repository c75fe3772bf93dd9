#include "sql/types/value.h"

#include <algorithm>

#include "sql/types/encoding.h"

namespace freshet {

Value Value::Null(Type type) {
  ColumnBuilder builder(type, 1);
  builder.AppendNull();
  return Value(builder.Finish());
}

Value Value::At(const Column& column, size_t row) {
  const uint32_t rows[] = {static_cast<uint32_t>(row)};
  ColumnBuilder builder(column.type(), 1);
  builder.AppendCopies(column, rows);
  return Value(builder.Finish());
}

Value Value::Text(std::string_view text, Type type) {
  ColumnBuilder builder(type, 1);
  builder.Append(builder.arena().Copy(text));
  return Value(builder.Finish());
}

Column Value::Repeat(size_t rows) const {
  if (rows == 1) return column_;
  ColumnBuilder repeated(type(), rows);
  repeated.Retain(column_);
  VisitPhysical(type().id, [&]<typename T>(std::type_identity<T>) {
    std::ranges::fill(repeated.Extend<T>(rows), Get<T>());
  });
  if (is_null()) {
    // From the end, so that the NULL bits are allocated once.
    for (size_t row = rows; row > 0; --row) repeated.SetNull(row - 1);
  }
  return repeated.Finish();
}

bool Value::operator==(const Value& other) const {
  return type() == other.type() &&
         EncodeRows({&column_, 1}, 1)[0] == EncodeRows({&other.column_, 1}, 1)[0];
}

}  // namespace freshet
