// Rows travel as parameters: an array of text for each column, which the statement unnests and
// casts. So no value is ever part of a statement, and one statement serves any number of rows.
#include "server/database_sinks/postgres_target.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <utility>
#include <vector>

#include "server/capture/postgres_source.h"
#include "server/database_sinks/postgres_shape.h"
#include "server/database_sinks/target_errors.h"
#include "sql/dataflow/key_index.h"
#include "sql/functions/to_json.h"
#include "sql/types/binary_numbers.h"
#include "sql/types/byte_strings.h"
#include "sql/types/cell.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

constexpr int kOldestTargetPostgres = 12;
constexpr size_t kMaxPostgresStatementBytes = size_t{256} << 20;
constexpr std::string_view kChangedKeyMark = "freshet: changed key ";
constexpr std::string_view kCollidingKeyMark = "freshet: colliding key ";

// The target's triggers and operators need its own search path, and its standbys their commits.
pg::ClientOptions PostgresSinkOptions(const TableSettings& settings) {
  pg::ClientOptions options = PostgresClientOptions(settings.connection);
  options.settings.erase("search_path");
  options.settings.erase("synchronous_commit");
  options.settings["application_name"] = "freshet sink " + settings.token;
  options.settings["lock_timeout"] = fmt::format("{}s", kTargetLockWaitSeconds);
  return options;
}

// A condition that is true or else raises an error, whose message has the mark. `value` keeps the
// planner from raising it beforehand.
std::string TrueOrRaise(const std::vector<std::string>& conditions, std::string_view mark,
                        std::string_view value) {
  if (conditions.empty()) return "true";
  return fmt::format("CASE WHEN {} THEN true ELSE ('{}' || {}::text)::boolean END",
                     absl::StrJoin(conditions, " AND "), mark, value);
}

class PostgresStatements {
 public:
  PostgresStatements(const TableSettings& settings, std::span<const PostgresTargetColumn> columns)
      : settings_(settings), columns_(columns), table_(PostgresTableName(settings)) {}

  std::string Write() const {
    std::vector<std::string> names;
    std::vector<std::string> values;
    for (uint32_t i = 0; i < columns_.size(); ++i) {
      names.push_back(columns_[i].name);
      values.push_back(Value(i));
    }
    const std::string insert =
        fmt::format("INSERT INTO {} AS t ({}) OVERRIDING SYSTEM VALUE SELECT {} FROM {}", table_,
                    absl::StrJoin(names, ", "), absl::StrJoin(values, ", "),
                    Unnested(AllRows(columns_.size())));
    return settings_.upserts() ? insert + OnConflict() : insert;
  }

  std::string Delete() const {
    return fmt::format("DELETE FROM {} t USING {} WHERE {}", table_, Unnested(settings_.key),
                       KeysMatch());
  }

  std::string Find() const {
    std::vector<std::string> values = KeysAreKept();
    for (const uint32_t i : settings_.key) values.push_back(Value(i));
    return fmt::format("SELECT {} FROM {}", absl::StrJoin(values, ", "), Unnested(settings_.key));
  }

 private:
  std::string Value(uint32_t i) const { return fmt::format("v.c{}::{}", i, columns_[i].bare_type); }

  static std::string Unnested(std::span<const uint32_t> columns) {
    std::vector<std::string> arrays;
    for (const uint32_t i : columns)
      arrays.push_back(fmt::format("unnest(${}::text[]) AS c{}", arrays.size() + 1, i));
    return fmt::format("(SELECT {}) v", absl::StrJoin(arrays, ", "));
  }

  std::vector<std::string> KeysAreKept() const {
    std::vector<std::string> conditions;
    for (const uint32_t i : settings_.key) {
      if (columns_[i].compared_as.empty()) continue;
      conditions.push_back(fmt::format("v.c{0}::{1}::text::{2} = v.c{0}::{2}", i,
                                       columns_[i].declared_type, columns_[i].compared_as));
    }
    return conditions;
  }

  std::string IsSpelled(uint32_t i, std::string_view value) const {
    return fmt::format("t.{}::text COLLATE \"C\" = {}::text", columns_[i].name, value);
  }

  std::string KeysMatch() const {
    std::vector<std::string> conditions = KeysAreKept();
    for (const uint32_t i : settings_.key) {
      conditions.push_back(fmt::format("t.{} = {}", columns_[i].name, Value(i)));
      if (columns_[i].may_ignore_spelling) conditions.push_back(IsSpelled(i, Value(i)));
    }
    return absl::StrJoin(conditions, " AND ");
  }

  std::string OnConflict() const {
    std::vector<std::string> key;
    std::vector<std::string> same_spelling;
    std::vector<std::string> assignments;
    for (uint32_t i = 0; i < columns_.size(); ++i) {
      const PostgresTargetColumn& column = columns_[i];
      const bool is_key = settings_.columns[i].is_key;
      if (is_key) key.push_back(column.name);
      if (column.may_ignore_spelling)
        same_spelling.push_back(IsSpelled(i, "excluded." + column.name));
      if (!is_key || column.may_ignore_spelling || HasSeveralForms(settings_.columns[i].type))
        assignments.push_back(fmt::format("{0} = excluded.{0}", column.name));
    }
    const std::string action =
        assignments.empty()
            ? "NOTHING"
            : fmt::format("UPDATE SET {} WHERE {}", absl::StrJoin(assignments, ", "),
                          TrueOrRaise(same_spelling, kCollidingKeyMark, "t." + key.front()));
    return fmt::format(
        " WHERE {} ON CONFLICT ({}) DO {}",
        TrueOrRaise(KeysAreKept(), kChangedKeyMark, fmt::format("v.c{}", settings_.key.front())),
        absl::StrJoin(key, ", "), action);
  }

  const TableSettings& settings_;
  std::span<const PostgresTargetColumn> columns_;
  std::string table_;
};

// Nothing for an outage, a deadlock, a missing privilege and the like.
std::optional<RowFault> FaultOfPostgresError(const SqlError& error) {
  const std::string code = SqlStateCode(error.state());
  if (error.state() == SqlState::kInvalidTextRepresentation) {
    if (absl::StrContains(error.message(), std::string(kChangedKeyMark))) return ChangedKeyFault();
    if (absl::StrContains(error.message(), std::string(kCollidingKeyMark)))
      return CollidingKeyFault();
  }
  // Data that no column or index can take, and then constraints and what triggers raise.
  if (code.starts_with("22") || code == "23502" || code == "54000" || code == "54001")
    return RowFault{error.message()};
  if (code.starts_with("23") || code == "21000" || code == "P0001" || code == "P0004")
    return RowFault{error.message(), /*may_pass_later=*/true};
  return std::nullopt;
}

class PostgresTarget final : public TargetTable {
 public:
  PostgresTarget(const TableSettings& settings, const CancelToken& cancel)
      : settings_(settings),
        client_(PostgresSinkOptions(settings), cancel),
        positions_(fmt::format("{}.{}", pg::QuoteName(settings.schema), kPositionsTable)),
        token_(pg::QuoteText(settings.token)) {
    if (client_.major_version() < kOldestTargetPostgres) {
      throw SqlError(SqlState::kFeatureNotSupported,
                     fmt::format("a sink needs PostgreSQL {} or later", kOldestTargetPostgres));
    }
  }

  void Inspect() override {
    version_ = PostgresTableVersion(client_, settings_);
    columns_ = InspectPostgresTable(client_, settings_);
    const PostgresStatements statements(settings_, columns_);
    write_ = statements.Write();
    Rehearse(write_, columns_.size());
    if (!settings_.upserts()) return;
    delete_ = statements.Delete();
    find_ = statements.Find();
    Rehearse(delete_, settings_.key.size());
  }

  bool IsAltered() override { return PostgresTableVersion(client_, settings_) != version_; }

  void PreparePositions() override {
    try {
      if (client_.QueryRow(fmt::format("SELECT to_regclass({})", pg::QuoteText(positions_)))
              .IsNull(0))
        client_.Query(CreatePositions());
      client_.Query(fmt::format("EXPLAIN {}; EXPLAIN {}", Claim(""), Forget()));
    } catch (const SqlError& error) {
      if (error.state() != SqlState::kInsufficientPrivilege) throw;
      throw UnusablePositions(error, PositionsRemedy());
    }
  }

  void ForgetPosition() override { client_.Query(Forget()); }

  Epoch TakeOver(const std::string& writer) override {
    EndEarlierSessions();
    client_.Query(
        "SELECT set_config('synchronous_commit', 'on', false)"
        " WHERE current_setting('synchronous_commit') = 'off'");
    client_.set_patience(settings_.patience);
    return static_cast<Epoch>(client_.QueryRow(Claim(writer)).Integer(0));
  }

  // A constraint that waited for COMMIT would fail it without naming a row.
  void Begin() override {
    client_.Query("BEGIN; SET CONSTRAINTS ALL IMMEDIATE; SAVEPOINT good");
    is_past_savepoint_ = false;
    sent_bytes_ = 0;
  }

  std::optional<RowFault> Apply(RowAction action, const Batch& rows,
                                std::span<const uint32_t> chosen) override {
    const bool is_write = action == RowAction::kWrite;
    std::vector<std::string> arrays;
    size_t bytes = 0;
    for (const uint32_t i : is_write ? AllRows(columns_.size()) : settings_.key) {
      arrays.push_back(TextArray(rows.columns[i], columns_[i], chosen));
      bytes += arrays.back().size();
    }
    if (bytes > kMaxPostgresStatementBytes) return RowFault{"the row's text is over 256 MB"};
    sent_bytes_ += bytes;
    if (std::exchange(is_past_savepoint_, true)) client_.Query("RELEASE good; SAVEPOINT good");
    try {
      const std::string& by_key = action == RowAction::kDelete ? delete_ : find_;
      client_.Query(is_write ? write_ : by_key, arrays);
      return std::nullopt;
    } catch (const SqlError& error) {
      std::optional<RowFault> fault = FaultOfPostgresError(error);
      if (!fault) throw;
      client_.Query("ROLLBACK TO good");
      is_past_savepoint_ = false;
      return fault;
    }
  }

  bool MovePosition(const std::string& writer, Epoch position) override {
    const std::string update =
        fmt::format("UPDATE {} SET epoch = {} WHERE token = {} AND writer = {} RETURNING epoch",
                    positions_, position, token_, pg::QuoteText(writer));
    return !client_.Query(update).empty();
  }

  uint64_t Commit() override {
    client_.Query("COMMIT");
    return sent_bytes_;
  }

 private:
  // A session whose client vanished holds its locks until the network times out.
  void EndEarlierSessions() {
    try {
      client_.Query(
          "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = current_user"
          " AND application_name = current_setting('application_name') AND pid <> "
          "pg_backend_pid()");
    } catch (const SqlError& error) {
      if (error.state() != SqlState::kInsufficientPrivilege) throw;  // They are fenced anyway.
    }
  }

  std::string User() { return client_.QueryRow("SELECT quote_ident(current_user)").Text(0); }

  std::string CreatePositions() const {
    return fmt::format(
        "CREATE TABLE IF NOT EXISTS {} (token text PRIMARY KEY, sink text NOT NULL,"
        " writer text NOT NULL, epoch bigint NOT NULL)",
        positions_);
  }

  std::string PositionsRemedy() {
    return fmt::format("{}; GRANT SELECT, INSERT, UPDATE, DELETE ON {} TO {}", CreatePositions(),
                       positions_, User());
  }

  std::string Claim(const std::string& writer) const {
    return fmt::format(
        "INSERT INTO {} (token, sink, writer, epoch) VALUES ({}, {}, {}, 0) ON CONFLICT (token)"
        " DO UPDATE SET sink = excluded.sink, writer = excluded.writer RETURNING epoch",
        positions_, token_, pg::QuoteText(settings_.sink_name), pg::QuoteText(writer));
  }

  std::string Forget() const {
    return fmt::format("DELETE FROM {} WHERE token = {}", positions_, token_);
  }

  // EXPLAIN checks privileges, and fires no trigger.
  void Rehearse(const std::string& statement, size_t parameters) {
    try {
      client_.Query("EXPLAIN " + statement,
                    std::vector<std::string>(parameters, TextArray({}, {}, {})));
    } catch (const SqlError& error) {
      if (error.state() != SqlState::kInsufficientPrivilege) throw;
      throw UnsuitableTable(
          settings_, error.state(), "cannot be written: " + error.message(),
          fmt::format("GRANT {} ON {} TO {}",
                      settings_.upserts() ? "SELECT, INSERT, UPDATE, DELETE" : "INSERT",
                      PostgresTableName(settings_), User()));
    }
  }

  // In the binary form of text[].
  std::string TextArray(const Column& values, const PostgresTargetColumn& target,
                        std::span<const uint32_t> chosen) {
    constexpr int32_t kDimensions = 1;
    constexpr int32_t kMayHaveNulls = 1;
    constexpr int32_t kFirstSubscript = 1;
    std::string array;
    for (const int32_t word :
         {kDimensions, kMayHaveNulls, static_cast<int32_t>(TypeOid(TypeId::kText)),
          static_cast<int32_t>(chosen.size()), kFirstSubscript})
      SendNumber(word, array);
    for (const uint32_t row : chosen) {
      text_.clear();
      if (!values.IsNull(row)) Print(values, row, target);
      SendNumber(values.IsNull(row) ? -1 : static_cast<int32_t>(text_.size()), array);
      array += text_;
    }
    return array;
  }

  void Print(const Column& values, uint32_t row, const PostgresTargetColumn& target) {
    if (target.takes_json) {
      AppendAsJson(values.type(), CellAt(values, row, cell_), text_);
    } else if (values.type().id == TypeId::kChar) {
      text_ += values.values<Char>()[row].trimmed();
    } else if (values.type().id == TypeId::kBool && target.is_string) {
      text_ += values.values<bool>()[row] ? "true" : "false";
    } else {
      AppendText(values, row, text_);
    }
    if (target.is_integer && values.type().id == TypeId::kNumeric) {
      const size_t last = text_.find_last_not_of('0');  // An integer does not read 2.00.
      if (last != std::string::npos && text_[last] == '.') text_.resize(last);
    }
  }

  const TableSettings& settings_;
  pg::Client client_;
  const std::string positions_;
  const std::string token_;  // Quoted.

  std::string version_;
  std::vector<PostgresTargetColumn> columns_;
  std::string write_;
  std::string delete_;
  std::string find_;

  bool is_past_savepoint_ = false;
  uint64_t sent_bytes_ = 0;
  std::string text_;
  std::string cell_;
};

}  // namespace

std::unique_ptr<TargetTable> ConnectToPostgresTable(const TableSettings& settings,
                                                    const CancelToken& cancel) {
  return std::make_unique<PostgresTarget>(settings, cancel);
}

}  // namespace freshet
