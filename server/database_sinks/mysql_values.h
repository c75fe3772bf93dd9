// Which SQL types a MySQL column can take, and their values as literals. Even in strict mode the
// server changes some values without an error, so those are refused here.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "server/database_sinks/table_settings.h"
#include "server/database_sinks/target_table.h"
#include "wire/mysql/column_definition.h"

namespace freshet {

bool MysqlColumnTakes(const mysql::ColumnType& target, const SinkColumn& source);
std::string MysqlTypeFor(const SinkColumn& source);  // One that takes it.

// For one column, in a session with NO_BACKSLASH_ESCAPES and in UTC.
class MysqlLiterals {
 public:
  MysqlLiterals(mysql::DeclaredColumn target, bool is_key);

  const mysql::DeclaredColumn& target() const { return target_; }

  // After a fault, `out` is of no use.
  std::optional<RowFault> Append(const Column& values, size_t row, std::string& out);

 private:
  void Print(const Column& values, size_t row);
  size_t CountDecimals() const;
  std::optional<RowFault> AppendNumber(std::string& out) const;
  std::optional<RowFault> AppendTemporal(Type type, std::string& out);
  std::optional<RowFault> AppendBytes(std::string& out) const;
  std::optional<RowFault> AppendString(std::string& out) const;
  RowFault CannotHold(std::string_view what) const;

  mysql::DeclaredColumn target_;
  bool is_key_;
  std::string text_;  // Of the value at hand.
  std::string cell_;
};

}  // namespace freshet
