#include "server/mysql/server_checks.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <random>

#include "sql/types/utf8.h"

namespace freshet::mysql {
namespace {

using Variables = std::map<std::string, std::string>;

constexpr std::string_view kReplicaPrivileges = "REPLICATION SLAVE, REPLICATION CLIENT ON *.*";

Variables ReadVariables(Connection& connection) {
  Variables variables;
  for (const TextRow& row : connection.Query(
           "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format', "
           "'binlog_row_image', 'binlog_row_value_options', 'log_slave_updates', "
           "'log_replica_updates', 'lower_case_table_names', 'server_id', 'server_uuid')"))
    variables[row.at(0)] = row.at(1);
  return variables;
}

std::string IdentityOf(Variables variables) {
  return variables.contains("server_uuid") ? "server_uuid " + variables["server_uuid"]
                                           : "server_id " + variables["server_id"];
}

SqlError WrongSetting(std::string_view name, std::string_view value, std::string remedy) {
  return SqlError(SqlState::kObjectNotInPrerequisiteState,
                  fmt::format("the upstream cannot be captured while its {} is {}", name, value))
      .WithHint(std::move(remedy));
}

bool IsReplica(Connection& connection) {
  if (!connection.is_mariadb()) {
    const bool has_new_words = connection.version() >= 80022;
    return !connection.Query(has_new_words ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS").empty();
  }
  return connection.QueryRow("SHOW GLOBAL STATUS LIKE 'Slave_running'").at(1) == "ON";
}

uint32_t TimeOfFile(uint32_t file, std::string_view stem, const Endpoint& endpoint,
                    const CancelToken& cancel) {
  BinlogCursor cursor(endpoint, cancel, stem, {file}, /*server_id=*/0);
  while (true) {
    cursor.Await(std::chrono::seconds(1));
    if (const std::optional<Event> first = cursor.Next()) return first->timestamp;
  }
}

bool ListsDatabase(const std::string& list, const std::string& database) {
  const std::vector<std::string> names = absl::StrSplit(list, ',');
  return std::ranges::count(names, database) > 0;
}

}  // namespace

BinlogPosition ParsePosition(const std::string& file, const std::string& offset) {
  uint64_t number = 0;
  if (!absl::SimpleAtoi(offset, &number))
    throw SqlError(SqlState::kProtocolViolation, "the server gave no valid binlog position");
  return BinlogPosition::In(file, number);
}

BinlogStatus ReadBinlogStatus(Connection& connection) {
  const bool has_new_words = !connection.is_mariadb() && connection.version() >= 80200;
  std::vector<TextRow> rows;
  try {
    rows = connection.Query(has_new_words ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS");
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kInsufficientPrivilege) throw;
    throw WithGrant(error, kReplicaPrivileges, connection);
  }
  if (rows.empty()) throw NeedsResnapshot("the upstream's binlog was turned off");
  const TextRow& row = rows.front();
  return {row[0].substr(0, row[0].rfind('.')), ParsePosition(row[0], row.at(1)), row.at(2),
          row.at(3)};
}

std::vector<BinlogPosition> ListBinlogs(Connection& connection) {
  std::vector<BinlogPosition> ends;
  for (const TextRow& row : connection.Query("SHOW BINARY LOGS"))
    ends.push_back(ParsePosition(row[0], row.at(1)));
  if (ends.empty()) throw NeedsResnapshot("the upstream has no binlog files");
  return ends;
}

void CheckBinlogSettings(Connection& connection) {
  Variables variables = ReadVariables(connection);
  if (variables["log_bin"] != "ON") {
    throw WrongSetting("log_bin", "OFF",
                       "Restart it with --log-bin --binlog-format=ROW --server-id=1.");
  }
  const auto require = [&](const char* name, std::string_view value) {
    if (variables[name] == value) return;
    const std::string remedy =
        connection.is_mariadb()
            ? fmt::format("SET GLOBAL {} = '{}'; put that in its option file too,", name, value)
            : fmt::format("SET PERSIST {} = '{}';", name, value);
    throw WrongSetting(name, variables[name],
                       fmt::format("Run there: {} and reconnect the clients that write.", remedy));
  };
  require("binlog_format", "ROW");
  require("binlog_row_image", "FULL");
  require("binlog_row_value_options", "");
  ReadBinlogStatus(connection);  // It names the privilege that the next question needs too.
  const char* relays =
      variables.contains("log_replica_updates") ? "log_replica_updates" : "log_slave_updates";
  if (variables[relays] != "ON" && IsReplica(connection)) {
    throw WrongSetting(relays, "OFF",
                       fmt::format("Restart it with --{}, or capture its primary.", relays));
  }
}

LogOrigin FindOrigin(Connection& connection, const BinlogStatus& status,
                     const SourceSettings& settings, const CancelToken& cancel) {
  Variables variables = ReadVariables(connection);
  LogOrigin origin{.server = {connection.is_mariadb(), variables["lower_case_table_names"] != "0"},
                   .server_identity = IdentityOf(variables),
                   .stem = status.stem,
                   .first_file = status.end.file,
                   .replica_id = std::random_device()() | uint32_t{1} << 31};
  try {
    origin.first_file_time = TimeOfFile(origin.first_file, origin.stem, settings.endpoint, cancel);
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kInsufficientPrivilege &&
        error.state() != SqlState::kInvalidPassword)
      throw;
    throw WithGrant(error, kReplicaPrivileges, connection);
  }
  return origin;
}

void CheckSameServer(Connection& connection, const LogOrigin& origin) {
  const std::string identity = IdentityOf(ReadVariables(connection));
  if (identity == origin.server_identity) return;
  throw NeedsResnapshot(
      fmt::format("the upstream has {}, and the binlog that was read is that of {}", identity,
                  origin.server_identity));
}

// A log that was reset takes the same names again, so its first file is known by its time.
void CheckResumable(Connection& connection, const SourceSettings& settings, BinlogPosition from,
                    const CancelToken& cancel) {
  const LogOrigin& origin = settings.origin;
  CheckSameServer(connection, origin);
  const BinlogStatus status = ReadBinlogStatus(connection);
  const uint32_t oldest = ListBinlogs(connection).front().file;
  if (from.file < oldest) {
    throw NeedsResnapshot(fmt::format("binlog file \"{}\" was purged before it had all been read",
                                      from.FileName(origin.stem)));
  }
  if (status.stem != origin.stem || status.end < from ||
      (oldest <= origin.first_file && TimeOfFile(origin.first_file, origin.stem, settings.endpoint,
                                                 cancel) != origin.first_file_time))
    throw NeedsResnapshot("the upstream's binlog was reset");
}

void CheckIsLogged(Connection& connection, const TableName& table) {
  const BinlogStatus status = ReadBinlogStatus(connection);
  if (status.only_databases.empty() ? !ListsDatabase(status.ignored_databases, table.database)
                                    : ListsDatabase(status.only_databases, table.database))
    return;
  throw SqlError(
      SqlState::kObjectNotInPrerequisiteState,
      fmt::format("the upstream leaves database \"{}\" out of its binlog", table.database))
      .WithHint("Restart it without --binlog-do-db and --binlog-ignore-db.");
}

TableDefinition ReadDefinition(Connection& connection, const TableName& table) {
  try {
    connection.Execute("SET sql_mode = '', sql_quote_show_create = 1");
    connection.Execute(fmt::format("SELECT * FROM {} LIMIT 0", table.Quoted()));
    return ParseCreateTable(connection.QueryRow("SHOW CREATE TABLE " + table.Quoted()).at(1),
                            connection.is_mariadb());
  } catch (const SqlError& error) {
    if (error.state() == SqlState::kInsufficientPrivilege)
      throw WithGrant(error, "SELECT ON " + table.Quoted(), connection);
    if (error.state() != SqlState::kUndefinedTable) throw;
    throw SqlError(error.state(),
                   fmt::format("upstream table \"{}\" does not exist", table.Shown()));
  }
}

SqlError WithGrant(const SqlError& error, std::string_view privilege, Connection& connection) {
  const std::string account = MakePrintable(connection.QueryRow("SELECT CURRENT_USER()").at(0));
  const size_t at = account.rfind('@');
  return SqlError(SqlState::kInsufficientPrivilege, error.message())
      .WithHint(fmt::format("Run there: GRANT {} TO {}@{};", privilege,
                            QuoteName(account.substr(0, at)), QuoteName(account.substr(at + 1))));
}

}  // namespace freshet::mysql
