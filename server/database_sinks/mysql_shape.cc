#include "server/database_sinks/mysql_shape.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>

#include "server/database_sinks/mysql_values.h"
#include "server/database_sinks/target_errors.h"

namespace freshet {
namespace {

std::string MysqlTableName(const TableSettings& settings) {
  return mysql::TableName{settings.schema, settings.table}.Quoted();
}

std::string MysqlColumnFor(const SinkColumn& column) {
  return mysql::QuoteName(column.name) + ' ' + MysqlTypeFor(column);
}

std::string MysqlKeyList(const TableSettings& settings) {
  return absl::StrJoin(settings.key, ", ", [&](std::string* out, uint32_t column) {
    *out += mysql::QuoteName(settings.columns[column].name);
  });
}

std::string MysqlCreateStatement(const TableSettings& settings) {
  std::vector<std::string> parts;
  parts.reserve(settings.columns.size() + 1);
  for (const SinkColumn& column : settings.columns) parts.push_back(MysqlColumnFor(column));
  if (settings.upserts()) parts.push_back(fmt::format("PRIMARY KEY ({})", MysqlKeyList(settings)));
  return fmt::format("CREATE TABLE {} ({}) ENGINE = InnoDB", MysqlTableName(settings),
                     absl::StrJoin(parts, ", "));
}

SqlError MysqlTableDenied(mysql::Connection& connection, const TableSettings& settings) {
  const std::string problem = "cannot be written: " + connection.last_message();
  return UnsuitableTable(
      settings, SqlState::kInsufficientPrivilege, problem,
      fmt::format("GRANT {} ON {} TO {}",
                  settings.upserts() ? "SELECT, INSERT, UPDATE, DELETE" : "INSERT",
                  MysqlTableName(settings), MysqlAccount(connection)));
}

mysql::DeclaredColumn MatchMysqlColumn(const TableSettings& settings,
                                       const mysql::TableDefinition& table,
                                       const SinkColumn& column) {
  const auto alter = [&](std::string_view how) {
    return fmt::format("ALTER TABLE {} {} COLUMN {}", MysqlTableName(settings), how,
                       MysqlColumnFor(column));
  };
  const std::optional<size_t> place = table.Find(column.name);
  if (!place) throw MissingColumn(settings, column, alter("ADD"));
  const mysql::DeclaredColumn& target = table.columns[*place];
  if (target.is_generated) throw GeneratedColumn(settings, target.name);
  if (!MysqlColumnTakes(target.type, column))
    throw UnsuitableColumn(settings, column, alter("MODIFY"));
  return target;
}

// An ENUM has its first label for a default.
void CheckOtherMysqlColumns(mysql::Connection& connection, const TableSettings& settings,
                            const mysql::TableDefinition& table,
                            const std::vector<mysql::DeclaredColumn>& filled) {
  const std::string query = fmt::format(
      "SELECT column_name FROM information_schema.columns WHERE table_schema = {} AND"
      " table_name = {} AND is_nullable = 'NO' AND column_default IS NULL AND extra = ''"
      " AND data_type <> 'enum'",
      mysql::QuoteText(settings.schema), mysql::QuoteText(settings.table));
  for (const mysql::TextRow& row : connection.Query(query)) {
    if (table.Find(row[0]) && std::ranges::count(filled, row[0], &mysql::DeclaredColumn::name) == 0)
      throw UnfilledColumn(settings, row[0]);
  }
}

// By statements that find no row.
void CheckMysqlPrivileges(mysql::Connection& connection, const TableSettings& settings) {
  const std::string table = MysqlTableName(settings);
  std::vector<std::string> names;
  std::vector<std::string> assignments;
  for (const SinkColumn& column : settings.columns) {
    names.push_back(mysql::QuoteName(column.name));
    assignments.push_back(fmt::format("{0} = {0}", names.back()));
  }
  try {
    connection.Execute(fmt::format(
        "INSERT INTO {} ({}) SELECT {} FROM DUAL WHERE false", table, absl::StrJoin(names, ", "),
        absl::StrJoin(std::vector<std::string>(names.size(), "NULL"), ", ")));
    if (!settings.upserts()) return;
    connection.Execute(
        fmt::format("UPDATE {} SET {} WHERE false", table, absl::StrJoin(assignments, ", ")));
    connection.Execute(fmt::format("DELETE FROM {} WHERE false", table));
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kInsufficientPrivilege) throw;
    throw MysqlTableDenied(connection, settings);
  }
}

}  // namespace

MysqlTableShape ReadMysqlShape(mysql::Connection& connection, const TableSettings& settings) {
  constexpr size_t kIndexName = 2;
  constexpr size_t kIndexColumn = 4;
  const std::string table = MysqlTableName(settings);
  try {
    MysqlTableShape shape{mysql::ParseCreateTable(
        connection.QueryRow("SHOW CREATE TABLE " + table).at(1), connection.is_mariadb())};
    if (!settings.upserts()) return shape;
    for (const mysql::TextRow& part :
         connection.Query(fmt::format("SHOW INDEX FROM {} WHERE Non_unique = 0", table)))
      shape.unique_keys[part.at(kIndexName)].insert(part.at(kIndexColumn));
    return shape;
  } catch (const SqlError& error) {
    if (error.state() == SqlState::kUndefinedTable)
      throw MissingTable(settings, MysqlCreateStatement(settings));
    if (error.state() != SqlState::kInsufficientPrivilege) throw;
    throw MysqlTableDenied(connection, settings);
  }
}

void CheckMysqlEngine(mysql::Connection& connection, const mysql::TableName& table,
                      const std::string& engine) {
  const std::string query = fmt::format(
      "SELECT 1 FROM information_schema.engines WHERE lower(engine) = {} AND transactions = 'YES'",
      mysql::QuoteText(engine));
  if (!connection.Query(query).empty()) return;
  throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                 fmt::format("target table \"{}\" has engine {}, which has no transactions",
                             table.Shown(), engine))
      .WithHint(fmt::format("Run there: ALTER TABLE {} ENGINE = InnoDB;", table.Quoted()));
}

std::vector<mysql::DeclaredColumn> CheckMysqlTable(mysql::Connection& connection,
                                                   const TableSettings& settings,
                                                   const MysqlTableShape& shape) {
  const mysql::TableName name{settings.schema, settings.table};
  if (shape.definition.columns.empty()) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("target \"{}\" is not a table", name.Shown()));
  }
  CheckMysqlEngine(connection, name, shape.definition.engine);
  std::vector<mysql::DeclaredColumn> columns;
  std::set<std::string> key;
  for (const SinkColumn& column : settings.columns) {
    columns.push_back(MatchMysqlColumn(settings, shape.definition, column));
    if (column.is_key) key.insert(columns.back().name);
  }
  CheckOtherMysqlColumns(connection, settings, shape.definition, columns);
  const auto is_the_key = [&](const auto& unique) { return unique.second == key; };
  if (settings.upserts() && std::ranges::none_of(shape.unique_keys, is_the_key)) {
    throw MissingUniqueKey(settings, fmt::format("ALTER TABLE {} ADD UNIQUE ({})", name.Quoted(),
                                                 MysqlKeyList(settings)));
  }
  CheckMysqlPrivileges(connection, settings);
  return columns;
}

std::string MysqlAccount(mysql::Connection& connection) {
  const std::string account = connection.QueryRow("SELECT current_user()").at(0);
  const size_t at = account.rfind('@');
  return mysql::QuoteName(account.substr(0, at)) + '@' + mysql::QuoteName(account.substr(at + 1));
}

}  // namespace freshet
