#include "server/cli/script_runner.h"

#include <fmt/core.h>

#include <cstdio>
#include <utility>

#include "sql/parser/dialect_switch.h"

namespace freshet {
namespace {

// For so long a result's rows are held, so that its columns can be made to fit them.
constexpr std::chrono::milliseconds kAligningTime{200};

// As a start-up setting, the dialect is also what RESET goes back to.
pg::ClientOptions ConnectionOf(const SqlCommand& command) {
  pg::ClientOptions options = command.connection;
  options.server_name = "Freshet";
  options.settings["application_name"] = "freshet sql";
  options.settings[std::string(kDialectSetting)] = DialectName(command.dialect);
  return options;
}

void PrintMessage(std::string_view place, std::string_view severity, const SqlError& error) {
  fmt::print(stderr, "{}: {}: {}\n", place, severity, error.message());
  if (!error.detail().empty()) fmt::print(stderr, "DETAIL: {}\n", error.detail());
  if (!error.hint().empty()) fmt::print(stderr, "HINT: {}\n", error.hint());
  if (!error.context().empty()) fmt::print(stderr, "CONTEXT: {}\n", error.context());
}

}  // namespace

ScriptRunner::ScriptRunner(const SqlCommand& command, const CancelToken& cancel)
    : client_(ConnectionOf(command), cancel),
      dialect_(command.dialect),
      is_quiet_(command.is_quiet) {
  client_.set_patience(std::nullopt);
}

bool ScriptRunner::Run(const ScriptText& script) {
  script_ = &script;
  try {
    for (size_t next = 0;;) {
      statement_begin_ = 0;
      const std::optional<ScriptStatement> statement = NextStatement(script.text(), dialect_, next);
      if (!statement) return true;
      Send(*statement);
      next = statement->end;
    }
  } catch (const SqlError& error) {
    if (table_ && error.state() != SqlState::kIoError) table_->Flush();
    table_.reset();
    has_copied_ = false;
    Report("ERROR", error);
    return false;
  }
}

void ScriptRunner::Send(const ScriptStatement& statement) {
  statement_begin_ = statement.begin;
  client_.Run(script_->text().substr(statement.begin, statement.end - statement.begin), *this);

  if (statement.opens_statement_set) statement_set_ = script_->Place(statement.begin);
  if (statement.is_end) statement_set_.reset();
  if (!client_.is_in_transaction()) {
    transaction_.reset();
  } else if (!transaction_) {
    transaction_ = script_->Place(statement.begin);
  }
  if (!statement.may_change_dialect || statement_set_) return;
  const std::string name = client_.QueryRow(fmt::format("SHOW {}", kDialectSetting)).Text(0);
  const std::optional<SqlDialect> dialect = FindDialect(name);
  if (!dialect) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("this program cannot split the dialect \"{}\"", name));
  }
  dialect_ = *dialect;
}

bool ScriptRunner::Finish() {
  if (statement_set_) {
    PrintMessage(*statement_set_, "ERROR",
                 {SqlState::kSyntaxError, "the statement set has no END, so it was not started"});
  } else if (transaction_) {
    PrintMessage(
        *transaction_, "ERROR",
        {SqlState::kActiveSqlTransaction, "the transaction has no COMMIT, so it is rolled back"});
  }
  return !statement_set_ && !transaction_;
}

void ScriptRunner::Report(std::string_view severity, const SqlError& error) const {
  PrintMessage(script_->Place(statement_begin_ + error.position().value_or(0)), severity, error);
}

void ScriptRunner::OnColumns(const std::vector<pg::ResultColumn>& columns) {
  table_.emplace(columns);
}

void ScriptRunner::OnRow(const pg::ResultRow& row) {
  if (!table_) throw SqlError(SqlState::kProtocolViolation, "the server sent a row of no result");
  const auto now = std::chrono::steady_clock::now();
  if (!table_->has_rows()) first_row_at_ = now;
  table_->Add(row);
  if (now - first_row_at_ >= kAligningTime && !client_.HasMessage()) table_->Flush();
}

void ScriptRunner::OnCopyData(std::string_view data) {
  has_copied_ = true;
  PrintOutput(data);
}

void ScriptRunner::OnNotice(std::string_view severity, const SqlError& notice) {
  Report(severity, notice);
}

void ScriptRunner::OnComplete(std::string_view tag) {
  if (table_) {
    std::exchange(table_, std::nullopt)->Finish();
  } else if (!std::exchange(has_copied_, false) && !is_quiet_) {
    PrintOutput(fmt::format("{}\n", tag));
  }
}

// A subscription has no end to wait for.
void ScriptRunner::OnSilence() {
  if (table_ && table_->has_rows()) table_->Flush();
}

}  // namespace freshet
