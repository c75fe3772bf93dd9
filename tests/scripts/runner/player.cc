#include "tests/scripts/runner/player.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <iostream>
#include <stdexcept>

namespace freshet::scripts {
namespace {

Record Describe(const Reply& reply, const Record& expected) {
  Record actual{.line = expected.line, .comments = expected.comments, .sql = expected.sql};
  if (!reply.sqlstate.empty()) {
    const bool was_expected =
        expected.kind == RecordKind::kError && absl::StrContains(reply.message, expected.text);
    actual.kind = RecordKind::kError;
    actual.sqlstate = reply.sqlstate;
    actual.text = was_expected ? expected.text : reply.message;
  } else if (reply.has_rows) {
    actual.kind = RecordKind::kQuery;
    actual.text = reply.type_letters;
    actual.sorts_rows = expected.sorts_rows;
    actual.names_columns = expected.names_columns;
    actual.rows = reply.rows;
    if (actual.sorts_rows) std::ranges::sort(actual.rows);
    if (actual.names_columns) actual.rows.insert(actual.rows.begin(), reply.column_names);
  } else {
    actual.kind = RecordKind::kOk;
    if (expected.kind == RecordKind::kOk && !expected.text.empty()) actual.text = reply.tag;
  }
  return actual;
}

}  // namespace

Record Player::Play(const Record& expected) {
  switch (expected.kind) {
    case RecordKind::kOk:
    case RecordKind::kError:
    case RecordKind::kQuery:
      return Execute(expected);
    case RecordKind::kNotice:
      return CheckNotices(expected);
    case RecordKind::kConnection:
      current_client_ = expected.text;
      break;
    case RecordKind::kRestart:
      AwaitRestart();
      break;
    case RecordKind::kComment:
      break;
  }
  return expected;
}

Record Player::Execute(const Record& expected) {
  std::string sql = expected.sql;
  if (options_.plain_views) absl::StrReplaceAll({{"MATERIALIZED VIEW", "VIEW"}}, &sql);

  Client& client = clients_.try_emplace(current_client_, options_.dsn).first->second;
  const Reply reply = client.Execute(sql);
  last_notices_ = reply.notices;
  return Describe(reply, expected);
}

Record Player::CheckNotices(Record expected) const {
  for (const std::string& notice : last_notices_) {
    if (expected.text != "none" && absl::StrContains(notice, expected.text)) return expected;
  }
  expected.text = last_notices_.empty() ? "none" : last_notices_.front();
  return expected;
}

// The connections stay open until the server has gone, so that it dies with their transactions.
void Player::AwaitRestart() {
  std::cout << "restart" << std::endl;
  if (std::string done; !std::getline(std::cin, done)) {
    throw std::runtime_error("nobody restarted the server");
  }
  clients_.clear();
}

}  // namespace freshet::scripts
