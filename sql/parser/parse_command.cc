#include "sql/parser/parse_command.h"

#include <fmt/core.h>

#include <utility>

#include "sql/parser/parse_locking.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_upkeep.h"
#include "sql/types/datetime_text.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

ast::IsolationLevel ParseIsolationLevel(TokenStream& in) {
  in.Expect("isolation level");
  if (in.Accept("serializable")) return ast::IsolationLevel::kSerializable;
  if (in.Accept("repeatable read")) return ast::IsolationLevel::kRepeatableRead;
  if (in.Accept("read uncommitted")) return ast::IsolationLevel::kReadUncommitted;
  in.Expect("read committed");
  return ast::IsolationLevel::kReadCommitted;
}

bool AtTransactionMode(const TokenStream& in) {
  return in.AtAny({"isolation", "read", "deferrable", "not deferrable"});
}

ast::TransactionModes ParseTransactionModes(TokenStream& in) {
  ast::TransactionModes modes;
  do {
    if (in.At("isolation")) {
      modes.isolation = ParseIsolationLevel(in);
    } else if (in.Accept("read only")) {
      modes.read_only = true;
    } else if (in.AtAny({"deferrable", "not deferrable"})) {
      modes.deferrable = !in.Accept("not");
      in.Take();
    } else {
      in.Expect("read write");
      modes.read_only = false;
    }
  } while (in.Accept(",") || AtTransactionMode(in));
  return modes;
}

ast::Begin ParseBegin(TokenStream& in) {
  ast::Begin begin{.is_start = in.Take().text == "start"};
  if (begin.is_start) {
    in.Expect("transaction");
  } else {
    in.AcceptAny({"work", "transaction"});
  }
  if (AtTransactionMode(in)) begin.modes = ParseTransactionModes(in);
  return begin;
}

// SAVEPOINT may be left out after RELEASE and ROLLBACK TO, and may be the name.
ast::Savepoint ParseSavepointName(TokenStream& in, ast::Savepoint::Action action) {
  if (!in.At(TokenKind::kEnd, 1) && !in.At(";", 1)) in.Accept("savepoint");
  return {action, ParseName(in).text};
}

ast::Command ParseTransactionEnd(TokenStream& in) {
  in.RefuseAny({"commit prepared", "rollback prepared"});
  const bool commits = in.AtAny({"commit", "end"});
  const bool may_name_savepoint = in.Take().text == "rollback";
  in.AcceptAny({"work", "transaction"});
  if (may_name_savepoint && in.Accept("to"))
    return ParseSavepointName(in, ast::Savepoint::Action::kRollBackTo);
  const bool chain = !in.Accept("and no chain") && in.Accept("and chain");
  if (commits) return ast::Commit{chain};
  return ast::Rollback{chain};
}

// Of SHOW and RESET. Nothing for ALL.
std::optional<std::string> ParseSettingName(TokenStream& in) {
  if (in.Accept("all")) return std::nullopt;
  if (in.Accept("time zone")) return "timezone";
  if (in.Accept("transaction isolation level")) return "transaction_isolation";
  if (in.Accept("session authorization")) return "session_authorization";
  return ParseDottedName(in).text;
}

// The settings that have syntax of their own, without TO.
std::optional<std::string> ParseSettingKeyword(TokenStream& in) {
  if (in.AtAny({"to", "=", "."}, 1)) return std::nullopt;
  if (in.Accept("time zone")) return "timezone";
  if (in.Accept("names")) return "client_encoding";
  if (in.Accept("schema")) return "search_path";
  if (in.Accept("role")) return "role";
  if (in.Accept("session authorization")) return "session_authorization";
  in.Refuse("xml option", "SET XML OPTION");
  return std::nullopt;
}

// What follows SET TIME ZONE INTERVAL, as a number of hours.
std::string ParseOffsetInterval(TokenStream& in) {
  const size_t position = in.position();
  const std::string text = ParsePlainValue(in);
  const bool counts_hours = !in.Accept("hour to minute") && in.Accept("hour");
  const Interval offset = ParseInterval(counts_hours ? text + " hours" : text);
  if (offset.months != 0 || offset.days != 0) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   "time zone interval must not include months or days")
        .At(position);
  }
  return fmt::format("{}", static_cast<double>(offset.micros) / kMicrosPerHour);
}

ast::Command ParseSet(TokenStream& in) {
  if (in.Accept("session characteristics as transaction")) {
    return ast::SetTransaction{ParseTransactionModes(in), /*for_session=*/true};
  }
  ast::Set set{.local = in.Accept("local")};
  if (!set.local && !in.At("session authorization")) in.Accept("session");
  in.Refuse("transaction snapshot", "SET TRANSACTION SNAPSHOT");
  if (in.Accept("transaction")) return ast::SetTransaction{ParseTransactionModes(in)};

  if (std::optional<std::string> name = ParseSettingKeyword(in)) {
    set.name = std::move(*name);
    if (set.name == "timezone" && in.Accept("interval")) {
      set.values.push_back(ParseOffsetInterval(in));
    } else if (!in.AcceptAny({"default", "local"})) {
      set.values.push_back(ParsePlainValue(in));
    }
    return set;
  }
  set.name = ParseDottedName(in).text;
  in.Refuse("from current", "SET ... FROM CURRENT");
  if (!in.Accept("to")) in.Expect("=");
  if (!in.Accept("default")) set.values = ParseList(in, ParsePlainValue);
  return set;
}

ast::Deallocate ParseDeallocate(TokenStream& in) {
  in.Accept("prepare");
  if (in.Accept("all")) return {};
  return {ParseName(in).text};
}

}  // namespace

std::optional<ast::Command> ParseCommand(TokenStream& in) {
  if (in.AtAny({"begin", "start"})) return ParseBegin(in);
  if (in.AtAny({"commit", "end", "rollback", "abort"})) return ParseTransactionEnd(in);
  if (in.Accept("savepoint")) return ast::Savepoint{.name = ParseName(in).text};
  if (in.Accept("release")) return ParseSavepointName(in, ast::Savepoint::Action::kRelease);
  if (in.Accept("lock")) return ParseLockTables(in);
  if (std::optional<ast::Upkeep> upkeep = ParseUpkeep(in)) return std::move(*upkeep);
  if (in.Accept("set")) return ParseSet(in);
  if (in.Accept("reset")) return ast::Reset{ParseSettingName(in)};
  if (in.Accept("show")) return ast::Show{ParseSettingName(in)};
  if (in.Accept("flush")) return ast::Flush{};
  if (in.Accept("deallocate")) return ParseDeallocate(in);
  return std::nullopt;
}

}  // namespace freshet
