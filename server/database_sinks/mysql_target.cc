// Rows travel as literals, many to a statement. A statement that fails is rolled back alone, so no
// savepoint is needed.
#include "server/database_sinks/mysql_target.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "server/database_sinks/mysql_shape.h"
#include "server/database_sinks/mysql_values.h"
#include "server/database_sinks/target_errors.h"
#include "server/mysql/source_settings.h"
#include "sql/dataflow/key_index.h"

namespace freshet {
namespace {

constexpr size_t kPacketHeaderBytes = 16;

// Adding 1 to it is an error, and no function raises one.
constexpr const char* kLargestUnsigned = "18446744073709551615";

// Errors of a row whose SQLSTATE does not say so.
constexpr auto kMysqlValueErrors = std::to_array<unsigned>({
    1118,              // The row is too large.
    1265, 1366,        // A value does not fit its column.
    1267, 1270, 1271,  // A key has characters that its column lacks.
    1300, 3854, 3988,  // Likewise.
    1526,              // No partition takes the row.
    3819,              // A check failed.
});
constexpr unsigned kMysqlSignalError = 1644;  // From a trigger.

bool IsCollated(const mysql::ColumnType& type) { return type.is_string() && !type.is_binary(); }

// What compares as Freshet's values do, whatever the column's collation.
std::string Spelling(const mysql::ColumnType& type, const std::string& value) {
  return IsCollated(type) ? fmt::format("CAST(CONVERT({} USING utf8mb4) AS BINARY)", value) : value;
}

class MysqlTarget final : public TargetTable {
 public:
  MysqlTarget(const TableSettings& settings, const CancelToken& cancel)
      : settings_(settings),
        cancel_(cancel),
        connection_(mysql::EndpointOf(settings.connection), cancel),
        table_(mysql::TableName{settings.schema, settings.table}.Quoted()),
        positions_{settings.schema, std::string(kPositionsTable)},
        token_(mysql::QuoteText(settings.token)) {
    connection_.Execute(fmt::format(
        "SET NAMES utf8mb4, time_zone = '+00:00', autocommit = 1, completion_type = 0,"
        " sql_safe_updates = 0, sql_quote_show_create = 1, innodb_lock_wait_timeout = {0},"
        " lock_wait_timeout = {0}, sql_mode = 'STRICT_ALL_TABLES,NO_BACKSLASH_ESCAPES,"
        "NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'",
        kTargetLockWaitSeconds));
    packet_bytes_ = std::stoul(connection_.QueryRow("SELECT @@max_allowed_packet").at(0));
  }

  void Inspect() override {
    shape_ = ReadMysqlShape(connection_, settings_);
    std::vector<std::string> names;
    for (const mysql::DeclaredColumn& column : CheckMysqlTable(connection_, settings_, shape_)) {
      columns_.emplace_back(column, settings_.columns[names.size()].is_key);
      names.push_back(mysql::QuoteName(column.name));
    }
    insert_ = fmt::format("INSERT INTO {} ({}) VALUES ", table_, absl::StrJoin(names, ", "));
    if (settings_.upserts()) ComposeKeyClauses(names);
  }

  bool IsAltered() override { return ReadMysqlShape(connection_, settings_) != shape_; }

  void PreparePositions() override {
    try {
      CheckMysqlEngine(connection_, positions_, PositionsEngine());
      connection_.Execute("BEGIN");
      connection_.Execute(Claim(""));
      ForgetPosition();
      connection_.Execute("ROLLBACK");
    } catch (const SqlError& error) {
      if (error.state() != SqlState::kInsufficientPrivilege) throw;
      throw UnusablePositions(
          error, fmt::format("{}; GRANT SELECT, INSERT, UPDATE, DELETE ON {} TO {}",
                             CreatePositions(), positions_.Quoted(), MysqlAccount(connection_)));
    }
  }

  void ForgetPosition() override {
    connection_.Execute(
        fmt::format("DELETE FROM {} WHERE token = {}", positions_.Quoted(), token_));
  }

  Epoch TakeOver(const std::string& writer) override {
    EndEarlierSession();
    connection_.set_patience(settings_.patience);
    connection_.Execute(Claim(writer));
    const std::string query = fmt::format("SELECT epoch FROM {} WHERE token = {} FOR UPDATE",
                                          positions_.Quoted(), token_);
    return std::stoull(connection_.QueryRow(query).at(0));
  }

  void Begin() override {
    connection_.Execute("BEGIN");
    sent_bytes_ = 0;
  }

  std::optional<RowFault> Apply(RowAction action, const Batch& rows,
                                std::span<const uint32_t> chosen) override {
    const bool is_write = action == RowAction::kWrite;
    if (auto fault = ListRows(rows, is_write ? AllRows(columns_.size()) : settings_.key, chosen))
      return fault;
    // MariaDB would scan the table for a list of one key of several columns.
    if (!is_write && chosen.size() == 1) list_ += ',' + list_;
    const std::string statement = is_write ? insert_ + list_ + on_duplicate_ : ByKey(action);
    if (statement.size() + kPacketHeaderBytes > packet_bytes_)
      return RowFault{"the row is larger than the target's max_allowed_packet"};
    sent_bytes_ += statement.size();
    try {
      connection_.Execute(statement);
      return std::nullopt;
    } catch (const SqlError&) {
      cancel_.ThrowIfCancelled();
      std::optional<RowFault> fault = FaultOfLastError();
      if (!fault) throw;
      return fault;
    }
  }

  bool MovePosition(const std::string& writer, Epoch position) override {
    connection_.Execute(fmt::format("UPDATE {} SET epoch = {} WHERE token = {} AND writer = {}",
                                    positions_.Quoted(), position, token_,
                                    mysql::QuoteText(writer)));
    return connection_.changed_rows() == 1;
  }

  uint64_t Commit() override {
    connection_.Execute("COMMIT");
    return sent_bytes_;
  }

 private:
  // ON DUPLICATE KEY takes a row that collides on any unique key, by any collation, for the one to
  // update. So the first assignment fails unless that row has this very key.
  void ComposeKeyClauses(const std::vector<std::string>& names) {
    std::vector<std::string> key;
    std::vector<std::string> spellings;
    std::vector<std::string> matches;
    for (const uint32_t i : settings_.key) {
      const mysql::ColumnType& type = columns_[i].target().type;
      key.push_back(names[i]);
      spellings.push_back(Spelling(type, names[i]));
      matches.push_back(spellings.back() + " <=> " + Spelling(type, "VALUES(" + names[i] + ')'));
    }
    key_ = absl::StrJoin(key, ", ");
    key_spelling_ = absl::StrJoin(spellings, ", ");
    on_duplicate_ =
        fmt::format(" ON DUPLICATE KEY UPDATE {0} = IF({1} + (NOT ({2})), VALUES({0}), NULL)",
                    key.front(), kLargestUnsigned, absl::StrJoin(matches, " AND "));
    for (size_t i = 0; i < names.size(); ++i) {
      if (!settings_.columns[i].is_key)
        on_duplicate_ += fmt::format(", {0} = VALUES({0})", names[i]);
    }
  }

  std::optional<RowFault> ListRows(const Batch& rows, std::span<const uint32_t> columns,
                                   std::span<const uint32_t> chosen) {
    list_.clear();
    for (const uint32_t row : chosen) {
      list_ += list_.empty() ? "(" : ",(";
      for (const uint32_t i : columns) {
        if (auto fault = columns_[i].Append(rows.columns[i], row, list_)) return fault;
        list_ += ',';
      }
      list_.back() = ')';
    }
    return std::nullopt;
  }

  // The first condition is for the index.
  std::string ByKey(RowAction action) const {
    std::string statement =
        fmt::format("{} FROM {} WHERE ({}) IN ({})",
                    action == RowAction::kDelete ? "DELETE" : "SELECT 1", table_, key_, list_);
    if (key_spelling_ != key_) statement += fmt::format(" AND ({}) IN ({})", key_spelling_, list_);
    return statement;
  }

  // Nothing for an outage, a deadlock, a missing privilege and the like.
  std::optional<RowFault> FaultOfLastError() const {
    const std::string_view state = connection_.last_state();
    const unsigned number = connection_.last_error();
    const std::string message = connection_.last_message();
    if (state == "22003" && absl::StrContains(message, kLargestUnsigned))
      return CollidingKeyFault();
    if (state.starts_with("22") || std::ranges::count(kMysqlValueErrors, number) > 0)
      return RowFault{message};
    if (state.starts_with("23") || number == kMysqlSignalError)
      return RowFault{message, /*may_pass_later=*/true};
    return std::nullopt;
  }

  // A session whose client vanished holds its locks for hours. A named lock tells which it is.
  void EndEarlierSession() {
    const std::string lock = mysql::QuoteText("freshet sink " + settings_.token);
    const std::string holder =
        connection_.QueryRow(fmt::format("SELECT IS_USED_LOCK({})", lock))[0];
    try {
      if (!holder.empty()) connection_.Execute(fmt::format("KILL {}", std::stoull(holder)));
    } catch (const SqlError&) {
      cancel_.ThrowIfCancelled();  // It has just ended, or is another user's. It is fenced anyway.
    }
    connection_.Execute(fmt::format("DO GET_LOCK({}, 1)", lock));
  }

  std::string CreatePositions() const {
    return fmt::format(
        "CREATE TABLE IF NOT EXISTS {} (token CHAR(32) PRIMARY KEY, sink TEXT NOT NULL,"
        " writer CHAR(32) NOT NULL, epoch BIGINT NOT NULL) ENGINE = InnoDB CHARSET = utf8mb4",
        positions_.Quoted());
  }

  // Creates the table only if it is missing, since that takes a privilege even when it is not.
  std::string PositionsEngine() {
    const std::string query = fmt::format(
        "SELECT lower(engine) FROM information_schema.tables"
        " WHERE table_schema = {} AND table_name = '{}'",
        mysql::QuoteText(settings_.schema), kPositionsTable);
    if (connection_.Query(query).empty()) connection_.Execute(CreatePositions());
    return connection_.QueryRow(query).at(0);
  }

  std::string Claim(const std::string& writer) const {
    return fmt::format(
        "INSERT INTO {0} (token, sink, writer, epoch) VALUES ({1}, {2}, {3}, 0)"
        " ON DUPLICATE KEY UPDATE sink = {2}, writer = {3}",
        positions_.Quoted(), token_, mysql::QuoteText(settings_.sink_name),
        mysql::QuoteText(writer));
  }

  const TableSettings& settings_;
  const CancelToken& cancel_;
  mysql::Connection connection_;
  const std::string table_;
  const mysql::TableName positions_;
  const std::string token_;  // Quoted.
  size_t packet_bytes_ = 0;

  MysqlTableShape shape_;
  std::vector<MysqlLiterals> columns_;
  std::string insert_;
  std::string on_duplicate_;
  std::string key_;
  std::string key_spelling_;

  std::string list_;  // Of the rows or keys at hand.
  uint64_t sent_bytes_ = 0;
};

}  // namespace

std::unique_ptr<TargetTable> ConnectToMysqlTable(const TableSettings& settings,
                                                 const CancelToken& cancel) {
  return std::make_unique<MysqlTarget>(settings, cancel);
}

}  // namespace freshet
