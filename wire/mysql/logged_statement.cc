#include "wire/mysql/logged_statement.h"

#include <algorithm>
#include <utility>

#include "wire/mysql/connection.h"
#include "wire/mysql/text_converter.h"

namespace freshet::mysql {
namespace {

// In some character sets a backslash or a backquote can be the second byte of a character.
std::vector<Token> TokenizeLogged(const QueryEvent& query, Dialect dialect) {
  const std::string_view charset = CharsetOfCollation(query.client_collation);
  if (charset.starts_with("utf8") || !IsReadableCharset(charset))
    return Tokenize(query.text, dialect);
  return Tokenize(TextConverter(charset).Convert(query.text), dialect);
}

void SkipLockWait(TokenCursor& in) {
  if (in.Accept("WAIT")) in.Take();
  in.Accept("NOWAIT");
}

void SkipPastWord(std::string_view word, TokenCursor& in) {
  while (!in.empty() && !in.Accept(word)) in.Skip();
}

}  // namespace

Control ParseControl(std::string_view text) {
  using enum Control::Kind;
  if (text == "BEGIN") return {kBegin};
  if (text == "COMMIT") return {kCommit};
  if (text == "ROLLBACK") return {kRollback};
  constexpr std::pair<std::string_view, Control::Kind> kNamed[] = {
      {"SAVEPOINT ", kSavepoint}, {"ROLLBACK TO ", kRollbackTo}, {"XA START ", kXaStart},
      {"XA END ", kXaEnd},        {"XA COMMIT ", kXaCommit},     {"XA ROLLBACK ", kXaRollback}};
  for (const auto& [prefix, kind] : kNamed) {
    if (text.starts_with(prefix)) return {kind, text.substr(prefix.size())};
  }
  return {};
}

LoggedStatement::LoggedStatement(const QueryEvent& query, ServerTraits server)
    : server_(server),
      dialect_{server.is_mariadb, query.sql_mode},
      database_(query.database),
      tokens_(TokenizeLogged(query, dialect_)) {
  Read(TokenCursor(tokens_));
}

Effect LoggedStatement::EffectOn(const TableName& table) const {
  const TableName wanted = server_.folds_names ? table.Lowered() : table;
  const auto names_it = [&](const TableName& target) {
    return (target.database.empty() || target.database == wanted.database) &&
           (target.name.empty() || target.name == wanted.name);
  };
  return std::ranges::any_of(targets_, names_it) ? effect_ : Effect::kNone;
}

void LoggedStatement::Read(TokenCursor in) {
  while (in.Accept({"SET", "STATEMENT"})) SkipPastWord("FOR", in);
  if (in.Accept("ALTER")) return ReadAlter(in);
  if (in.Accept("CREATE")) return ReadCreate(in);
  if (in.Accept("DROP")) return ReadDrop(in);
  if (in.Accept("RENAME")) return ReadRename(in);
  if (in.Accept("TRUNCATE")) {
    in.Accept("TABLE");
    return TakeTarget(Effect::kTruncates, in);
  }
  in.Accept("ANALYZE");  // MariaDB runs the statement that follows.
  if (in.AcceptAny({"DELETE", "INSERT", "LOAD", "REPLACE", "UPDATE"})) return ReadWrite(in);
  // The first three are logged only for what a routine that they call has written.
  if (in.AcceptAny({"CALL", "DO", "SELECT", "WITH"})) AddTarget(Effect::kMayEditRows, {});
}

void LoggedStatement::ReadAlter(TokenCursor in) {
  bool drops_duplicates = false;
  while (in.Peek().IsAny({"ONLINE", "IGNORE"})) drops_duplicates |= in.Take().Is("IGNORE");
  if (!in.Accept("TABLE")) return;
  const bool is_cut_short = tokens_.size() == kMaxTokens;
  TakeTarget(drops_duplicates || is_cut_short ? Effect::kMayEditRows : Effect::kAlters, in);
  clauses_ = in;
  // EXCHANGE PARTITION p WITH TABLE t, and MariaDB's CONVERT TABLE t TO PARTITION p.
  SkipPastWord("TABLE", in);
  if (!in.empty()) TakeTarget(Effect::kMayEditRows, in);
}

void LoggedStatement::ReadCreate(TokenCursor in) {
  const bool replaces = in.Accept({"OR", "REPLACE"});
  if (replaces && in.Accept("TABLE")) return TakeTarget(Effect::kDrops, in);
  if (replaces && in.AcceptAny({"DATABASE", "SCHEMA"}))
    return AddTarget(Effect::kDrops, {in.Take().text});
  in.Accept("UNIQUE");
  if (!in.Accept("INDEX")) return;
  SkipPastWord("ON", in);
  TakeTarget(Effect::kIndexes, in);
}

void LoggedStatement::ReadDrop(TokenCursor in) {
  const Token& what = in.Take();
  in.Accept({"IF", "EXISTS"});
  if (what.IsAny({"DATABASE", "SCHEMA"})) {
    AddTarget(Effect::kDrops, {in.Take().text});
  } else if (what.IsAny({"TABLE", "TABLES"})) {
    do TakeTarget(Effect::kDrops, in);
    while (in.Accept(","));
  } else if (what.Is("INDEX") && Token{Token::Kind::kWord, in.Take().text}.Is("PRIMARY")) {
    in.Accept("ON");
    TakeTarget(Effect::kDropsKey, in);
  }
}

void LoggedStatement::ReadRename(TokenCursor in) {
  if (!in.AcceptAny({"TABLE", "TABLES"})) return;
  do TakeTarget(Effect::kRenames, in);
  while (in.AcceptAny({"TO", ","}));
}

// A trigger or a view can pass a write on, so this counts for every table of each database in which
// the statement names something before its values.
void LoggedStatement::ReadWrite(TokenCursor in) {
  bool is_qualified = false;
  bool has_several = false;
  while (!in.empty() && !in.Peek().IsAny({"SELECT", "SET", "VALUE", "VALUES", "WHERE"})) {
    if (is_qualified && !has_several && in.Peek().Is("(")) break;  // Its columns.
    const Token& token = in.Take();
    has_several |= token.IsAny({",", "JOIN", "STRAIGHT_JOIN", "USING"});
    if (!token.is_name() || !in.Peek().Is(".")) continue;
    is_qualified = true;
    AddTarget(Effect::kMayEditRows, {token.text});
  }
  if (!is_qualified || has_several) AddTarget(Effect::kMayEditRows, {database_});
}

void LoggedStatement::TakeTarget(Effect effect, TokenCursor& in) {
  in.Accept({"IF", "EXISTS"});
  in.Accept(".");
  TableName table{database_, in.Take().text};
  if (in.Accept(".")) table = {table.name, in.Take().text};
  SkipLockWait(in);
  AddTarget(effect, table);
}

void LoggedStatement::AddTarget(Effect effect, const TableName& table) {
  effect_ = effect;
  targets_.push_back(server_.folds_names ? table.Lowered() : table);
}

}  // namespace freshet::mysql
