// A column as CREATE TABLE and ALTER TABLE declare it.
#pragma once

#include <optional>
#include <string>

#include "wire/mysql/column_type.h"
#include "wire/mysql/sql_tokens.h"

namespace freshet::mysql {

struct DeclaredColumn {
  bool operator==(const DeclaredColumn&) const = default;

  std::string name;
  ColumnType type;
  bool not_null = false;
  bool is_numbered = false;  // AUTO_INCREMENT
  bool is_generated = false;
  bool is_virtual = false;  // Generated, and not stored.
};

// Reads a name, a type and attributes, up to the end or to FIRST or AFTER.
DeclaredColumn ParseDeclaredColumn(TokenCursor& in, const std::string& table_charset,
                                   Dialect dialect);

// If CHARACTER SET or COLLATE comes next, takes it and gives the name of the character set.
std::optional<std::string> AcceptCharset(TokenCursor& in);

// Gives a column of strings or labels another character set.
void SetCharset(ColumnType& type, const std::string& charset);

}  // namespace freshet::mysql
