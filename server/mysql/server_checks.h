// What is asked of a server before its binlog is trusted. Each refusal gives the remedy.
#pragma once

#include <vector>

#include "server/mysql/source_settings.h"
#include "wire/mysql/binlog_cursor.h"

namespace freshet::mysql {

BinlogPosition ParsePosition(const std::string& file, const std::string& offset);

struct BinlogStatus {
  std::string stem;
  BinlogPosition end;
  std::string only_databases;  // Lists with commas, from binlog_do_db and binlog_ignore_db.
  std::string ignored_databases;
};
BinlogStatus ReadBinlogStatus(Connection& connection);

// The end of each file that the server still has, oldest first.
std::vector<BinlogPosition> ListBinlogs(Connection& connection);

void CheckBinlogSettings(Connection& connection);

// Also checks the user's right to read the log.
LogOrigin FindOrigin(Connection& connection, const BinlogStatus& status,
                     const SourceSettings& settings, const CancelToken& cancel);

// Throws 55000 unless the server is that of `origin`.
void CheckSameServer(Connection& connection, const LogOrigin& origin);

// Throws 55000 unless the log is that of the source's origin, and still has all from `from` on.
void CheckResumable(Connection& connection, const SourceSettings& settings, BinlogPosition from,
                    const CancelToken& cancel);

void CheckIsLogged(Connection& connection, const TableName& table);

// Throws 42P01 or 42501 if the table cannot be read.
TableDefinition ReadDefinition(Connection& connection, const TableName& table);

// `error` with the GRANT of `privilege` to the connection's user as its hint.
SqlError WithGrant(const SqlError& error, std::string_view privilege, Connection& connection);

}  // namespace freshet::mysql
