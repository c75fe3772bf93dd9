// Converts the values of Debezium's JSON to one column's type. A scale or a unit comes from the
// value's schema, or without one from the column's type, and never from the value's size.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "sql/types/cell.h"
#include "wire/debezium/connect_schema.h"
#include "wire/formats/json_column.h"

namespace freshet {

class ChangeColumn {
 public:
  // `unit` is that of a timestamp whose schema names none.
  ChangeColumn(Type type, std::optional<TimestampUnit> unit);

  ColumnBuilder& builder() { return plain_.builder(); }

  // Whether the value stands for one that Debezium did not get, because it did not change.
  bool IsUnavailable(const JsonValue& value, const ConnectSchema& schema) {
    return value.text.size() > kShortestPlaceholder && IsPlaceholder(value, schema);
  }

  // Throws SqlError if the value does not fit, and then has added nothing.
  void Append(const JsonValue& value, const ConnectSchema& schema);

 private:
  static constexpr size_t kShortestPlaceholder = 28;

  bool IsPlaceholder(const JsonValue& value, const ConnectSchema& schema);
  bool IsPlaceholderArray(Json array, const ConnectSchema& element);
  bool IsNumber(const JsonValue& value, const ConnectSchema& schema, int number);

  void AppendOther(const JsonValue& value, const ConnectSchema& schema);
  void AppendSpelled(const JsonValue& value, const ConnectSchema& schema);
  void AppendArray(const JsonValue& value, const ConnectSchema& schema);
  void AppendTicks(const JsonValue& value, const ConnectSchema& schema);
  void AppendIsoText(const JsonValue& value);
  TickUnit UnitOf(const ConnectSchema& schema) const;

  Numeric ToNumeric(const JsonValue& value, const ConnectSchema& schema);
  Numeric ToUnscaled(const JsonValue& base64, int32_t scale);
  std::string_view ToBytes(const JsonValue& value, const ConnectSchema& schema);

  // Of a string. It lasts until the next call.
  std::string_view TextOf(const JsonValue& value);

  Type type_;
  std::optional<TimestampUnit> unit_;
  JsonColumn plain_;                       // For all that Debezium writes as anyone would.
  std::unique_ptr<ChangeColumn> element_;  // Of an array.

  // Kept only to reuse their memory.
  CellListBuilder cells_;
  std::string unescaped_;
  std::string scratch_;
};

}  // namespace freshet
