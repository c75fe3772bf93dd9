// What one must know of a table to read its rows in the binlog, which by default gives neither the
// names of columns, nor their signs, character sets and labels.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wire/mysql/column_definition.h"

namespace freshet::mysql {

struct TableName {
  std::string Quoted() const;  // For a statement.
  std::string Shown() const { return database + '.' + name; }
  TableName Lowered() const;

  auto operator<=>(const TableName&) const = default;

  std::string database;
  std::string name;
};

struct TableDefinition {
  // In any letter case, as the servers do.
  std::optional<size_t> Find(const std::string& column) const;

  bool operator==(const TableDefinition&) const = default;

  std::vector<DeclaredColumn> columns;
  std::vector<std::string> key;
  std::string charset;  // The default for new columns.
  std::string engine;   // In lower case.

  // An index on an expression or on a hash adds a column, at the end, that only the binlog shows.
  bool may_hide_columns = false;
  bool is_versioned = false;  // MariaDB's system versioning, whose log mixes in old rows.

  // A foreign key changes its rows (CASCADE, SET NULL). InnoDB does that without logging it.
  bool has_referential_action = false;
};

// Reads what SHOW CREATE TABLE gives with an empty sql_mode. A view has no columns.
TableDefinition ParseCreateTable(std::string_view text, bool is_mariadb);

// Notes the table's options and its foreign keys, among the tokens of one clause.
void ReadTableOptions(TokenCursor in, TableDefinition& table);
bool HasReferentialAction(const TokenCursor& clause);

// The stored form. Reading trusts it.
std::string EncodeDefinition(const TableDefinition& table);
TableDefinition DecodeDefinition(std::string_view bytes);

}  // namespace freshet::mysql
