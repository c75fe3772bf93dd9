// Adds the values of a MySQL column to a column of ours. Those of a query and those of the binlog
// meet here, before any choice is made, so that they cannot differ.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sql/types/column.h"
#include "sql/types/jsonb.h"
#include "wire/mysql/binlog_events.h"
#include "wire/mysql/column_type.h"
#include "wire/mysql/packed_values.h"
#include "wire/mysql/text_converter.h"

namespace freshet::mysql {

// What to select, with character_set_results = NULL and time_zone = '+00:00', to get all of a
// value.
std::string SelectExpression(std::string_view column, const ColumnType& type);

// Whether a column of this type is logged in this way.
bool IsPackedAs(const ColumnType& type, const PackedColumn& packed);

// A value that our column cannot hold throws an error of class 22 or 23.
class ColumnWriter {
 public:
  struct Target {
    Type type;  // One that the upstream's FitsIn.
    bool not_null = false;
    bool is_key = false;  // Two values must not become one.
  };

  ColumnWriter(ColumnType type, Target target);

  const ColumnType& type() const { return type_; }

  void AddNull(ColumnBuilder& out) const;
  void AddSelected(std::string_view text, ColumnBuilder& out);

  // `bytes` is what TakePacked gave, of a column that IsPackedAs this type.
  void AddPacked(const PackedColumn& packed, std::string_view bytes, ColumnBuilder& out);

 private:
  void AddInteger(Int128 value, ColumnBuilder& out);
  void AddFloat(double value, ColumnBuilder& out) const;
  void AddDecimal(const Numeric& value, ColumnBuilder& out);
  void AddMoment(const Moment& moment, ColumnBuilder& out);
  void AddDuration(int64_t micros, ColumnBuilder& out);
  void AddLabels(uint64_t number, ColumnBuilder& out);
  void AddString(std::string_view bytes, ColumnBuilder& out);
  void AddJson(std::string_view text, ColumnBuilder& out);
  void AddIdentifier(std::string_view bytes, ColumnBuilder& out);
  void AddText(std::string_view text, ColumnBuilder& out) const;
  std::string_view Padded(std::string_view bytes);

  ColumnType type_;
  Target target_;
  bool wants_text_;
  std::optional<TextConverter> converter_;
  JsonbBuilder jsonb_;
  std::string scratch_;
  std::string printed_;
};

}  // namespace freshet::mysql
