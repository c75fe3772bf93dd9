#include "server/mysql/mysql_snapshot.h"

#include <fmt/core.h>

#include <map>
#include <thread>
#include <utility>

#include "server/mysql/column_mapping.h"
#include "server/mysql/server_checks.h"

namespace freshet::mysql {
namespace {

constexpr int kSnapshotAttempts = 200;
constexpr std::chrono::milliseconds kAttemptPause{5};
constexpr std::chrono::minutes kScanPatience{10};

// Writers queue behind a lock that is waited for, so the wait is short, and is tried again later.
constexpr std::string_view kShortLockWait = "SET lock_wait_timeout = 2";
constexpr std::string_view kStartSnapshot = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY";

// Whether the user had the privilege.
bool TryPrivileged(Connection& connection, std::string_view statement) {
  try {
    connection.Execute(statement);
    return true;
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kInsufficientPrivilege) throw;
    return false;
  }
}

class TableScan final : public BatchStream {
 public:
  TableScan(Connection& connection, const Relation& table, std::vector<MappedColumn> columns)
      : connection_(connection), table_(table), columns_(std::move(columns)) {
    for (const Type type : table.layout.types) builders_.emplace_back(type);
  }

  std::optional<Batch> Next() override {
    Batch batch;
    for (size_t bytes = 0; batch.size() < kBatchRows && bytes < kBatchBytes;) {
      if (!connection_.NextRow()) break;
      bytes += AddRow();
      batch.weights.push_back(1);
    }
    if (batch.empty()) return std::nullopt;
    for (ColumnBuilder& builder : builders_) {
      while (builder.size() < batch.size()) builder.AppendNull();
      batch.columns.push_back(builder.Finish());
    }
    return batch;
  }

 private:
  size_t AddRow() {
    size_t bytes = 0;
    for (size_t i = 0; i < columns_.size(); ++i) {
      MappedColumn& column = columns_[i];
      try {
        if (const std::optional<std::string_view> text = connection_.field(i)) {
          column.writer.AddSelected(*text, builders_[column.ours]);
          bytes += text->size();
        } else {
          column.writer.AddNull(builders_[column.ours]);
        }
      } catch (const SqlError& error) {
        throw ValueDoesNotFit(table_, column, error);
      }
    }
    return bytes;
  }

  Connection& connection_;
  const Relation& table_;
  std::vector<MappedColumn> columns_;
  std::vector<ColumnBuilder> builders_;
};

class Snapshot final : public UpstreamSnapshot {
 public:
  Snapshot(const SourceSettings& settings, std::span<const RelationPtr> tables,
           DefinitionHistory& history, const CancelToken& cancel)
      : settings_(settings), connection_(settings.endpoint, cancel) {
    CheckSameServer(connection_, settings.origin);
    for (const RelationPtr& table : tables) definitions_[settings.UpstreamOf(*table)];
    connection_.Execute(
        fmt::format("SET time_zone = '+00:00', net_write_timeout = 3600, wait_timeout = 3600, "
                    "sql_select_limit = 18446744073709551615, {} = 0",
                    connection_.is_mariadb() ? "max_statement_time" : "max_execution_time"));
    connection_.Execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    Open(cancel);
    connection_.Execute("SET character_set_results = NULL");
    connection_.set_patience(kScanPatience);
    for (const RelationPtr& table : tables) {
      const std::optional<TableDefinition>& definition = DefinitionOf(*table);
      history.Restart(table->id, place_.Pack(),
                      definition ? std::make_shared<TableDefinition>(*definition) : nullptr);
    }
  }

  LogPlace place() const override { return place_.Pack(); }

  std::string Note(const Relation& table) const override {
    const std::optional<TableDefinition>& definition = DefinitionOf(table);
    return definition ? EncodeDefinition(*definition) : "";
  }

  std::unique_ptr<BatchStream> Read(const Relation& table) override {
    const TableName name = settings_.UpstreamOf(table);
    const std::optional<TableDefinition>& definition = DefinitionOf(table);
    if (!definition)
      throw NeedsResnapshot(fmt::format("upstream table \"{}\" does not exist", name.Shown()));
    std::vector<MappedColumn> columns;
    try {
      columns = MapColumns(table, *definition, settings_);
    } catch (const SqlError& error) {
      throw SqlError(SqlState::kObjectNotInPrerequisiteState, error.message())
          .WithHint(error.hint());
    }
    std::string list;
    for (const MappedColumn& column : columns) {
      const DeclaredColumn& theirs = definition->columns[column.theirs];
      list += (list.empty() ? "" : ", ") + SelectExpression(theirs.name, theirs.type);
    }
    connection_.StartQuery(fmt::format("SELECT {} FROM {}", list, name.Quoted()));
    return std::make_unique<TableScan>(connection_, table, std::move(columns));
  }

 private:
  const std::optional<TableDefinition>& DefinitionOf(const Relation& table) const {
    return definitions_.at(settings_.UpstreamOf(table));
  }

  // A definition is that of the snapshot's place if it was the same before and after. The second
  // reading also keeps it so until the transaction ends. The place can trail the end of the log,
  // since a transaction is logged a moment before it commits.
  void Open(const CancelToken& cancel) {
    for (int attempt = 0; attempt < kSnapshotAttempts; ++attempt) {
      ReadDefinitions();
      const BinlogPosition logged = ReadBinlogStatus(connection_).end;
      place_ = connection_.is_mariadb() ? StartWithoutLock() : StartUnderLock(cancel);
      const auto before = definitions_;
      ReadDefinitions();
      if (place_ >= logged && definitions_ == before) return;
      connection_.Execute("ROLLBACK");
      std::this_thread::sleep_for(kAttemptPause);
    }
    throw SqlError(SqlState::kLockNotAvailable,
                   "could not take a snapshot that has all that is in the binlog");
  }

  void ReadDefinitions() {
    for (auto& [name, definition] : definitions_) {
      try {
        definition = ReadDefinition(connection_, name);
      } catch (const SqlError& error) {
        if (error.state() != SqlState::kUndefinedTable) throw;
        definition.reset();
      }
    }
  }

  BinlogPosition StartWithoutLock() {
    connection_.Execute(kStartSnapshot);
    std::map<std::string, std::string> status;
    for (const TextRow& row : connection_.Query("SHOW STATUS LIKE 'Binlog_snapshot_%'"))
      status[row.at(0)] = row.at(1);
    return ParsePosition(status["Binlog_snapshot_file"], status["Binlog_snapshot_position"]);
  }

  // MySQL does not say where a snapshot stands, so commits are held off while it is started.
  BinlogPosition StartUnderLock(const CancelToken& cancel) {
    Connection holder(settings_.endpoint, cancel);
    holder.Execute(kShortLockWait);
    if (!TryPrivileged(holder, "FLUSH TABLES WITH READ LOCK")) {
      std::string list;
      for (const auto& [name, definition] : definitions_) {
        if (definition) list += fmt::format("{}{} READ", list.empty() ? "" : ", ", name.Quoted());
      }
      if (!list.empty()) holder.Execute("LOCK TABLES " + list);
    }
    connection_.Execute(kStartSnapshot);
    return ReadBinlogStatus(holder).end;
  }

  const SourceSettings& settings_;
  Connection connection_;
  std::map<TableName, std::optional<TableDefinition>> definitions_;  // None if it does not exist.
  BinlogPosition place_;
};

}  // namespace

// Flushing a table that does not exist needs the privilege of the global lock, and stops nobody.
void CheckMayLock(Connection& connection, const TableName& table) {
  if (connection.is_mariadb()) return;
  connection.Execute(kShortLockWait);
  const TableName absent{table.database, "no such table"};
  if (TryPrivileged(connection, "FLUSH LOCAL TABLES " + absent.Quoted())) return;
  try {
    connection.Execute(fmt::format("LOCK TABLES {} READ", table.Quoted()));
    connection.Execute("UNLOCK TABLES");
  } catch (const SqlError& error) {
    if (error.state() == SqlState::kInsufficientPrivilege)
      throw WithGrant(error, "RELOAD ON *.*", connection);
    if (error.state() != SqlState::kLockNotAvailable) throw;
  }
}

std::unique_ptr<UpstreamSnapshot> TakeSnapshot(const SourceSettings& settings,
                                               std::span<const RelationPtr> tables,
                                               DefinitionHistory& history,
                                               const CancelToken& cancel) {
  return std::make_unique<Snapshot>(settings, tables, history, cancel);
}

}  // namespace freshet::mysql
