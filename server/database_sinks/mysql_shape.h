// Checks a table of MySQL or MariaDB against the sink that is to write it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "server/database_sinks/table_settings.h"
#include "wire/mysql/connection.h"
#include "wire/mysql/table_definition.h"

namespace freshet {

struct MysqlTableShape {
  bool operator==(const MysqlTableShape&) const = default;

  mysql::TableDefinition definition;
  std::map<std::string, std::set<std::string>> unique_keys;  // Their columns, by their names.
};

// These throw with a remedy.
MysqlTableShape ReadMysqlShape(mysql::Connection& connection, const TableSettings& settings);
void CheckMysqlEngine(mysql::Connection& connection, const mysql::TableName& table,
                      const std::string& engine);

// Gives the column that takes each of the sink's.
std::vector<mysql::DeclaredColumn> CheckMysqlTable(mysql::Connection& connection,
                                                   const TableSettings& settings,
                                                   const MysqlTableShape& shape);

std::string MysqlAccount(mysql::Connection& connection);  // As GRANT names it.

}  // namespace freshet
