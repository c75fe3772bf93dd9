// One session of `freshet sql`. It sends a statement at a time and prints what comes back: results
// on the standard output, and notices and errors, with their places, on the standard error.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

#include "server/cli/result_table.h"
#include "server/cli/script_text.h"
#include "server/cli/sql_options.h"
#include "sql/parser/script.h"
#include "wire/postgres/client.h"

namespace freshet {

class ScriptRunner final : private pg::ReplyListener {
 public:
  // Connects. `cancel` outlives this.
  ScriptRunner(const SqlCommand& command, const CancelToken& cancel);

  // Stops at the first error, reports it and gives false.
  bool Run(const ScriptText& script);

  // After the last script. Reports, and gives false, if work would be lost with the session.
  bool Finish();

  SqlDialect dialect() const { return dialect_; }
  const pg::Client& client() const { return client_; }

 private:
  void Send(const ScriptStatement& statement);
  void Report(std::string_view severity, const SqlError& error) const;

  void OnColumns(const std::vector<pg::ResultColumn>& columns) override;
  void OnRow(const pg::ResultRow& row) override;
  void OnCopyData(std::string_view data) override;
  void OnNotice(std::string_view severity, const SqlError& notice) override;
  void OnComplete(std::string_view tag) override;
  void OnSilence() override;

  pg::Client client_;
  SqlDialect dialect_;
  bool is_quiet_;

  const ScriptText* script_ = nullptr;  // While it runs,
  size_t statement_begin_ = 0;          // and the byte that the positions of errors count from.
  std::optional<ResultTable> table_;
  std::chrono::steady_clock::time_point first_row_at_;  // Of that table.
  bool has_copied_ = false;

  // The places where these began, while they are open.
  std::optional<std::string> statement_set_;
  std::optional<std::string> transaction_;
};

}  // namespace freshet
