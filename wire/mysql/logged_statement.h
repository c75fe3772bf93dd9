// The statements that a row binlog holds as text, and what each does to a given table.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wire/mysql/binlog_events.h"
#include "wire/mysql/sql_tokens.h"
#include "wire/mysql/table_definition.h"

namespace freshet::mysql {

// What the server itself writes to mark out transactions, always in the same spelling.
struct Control {
  enum class Kind : uint8_t {
    kNone,
    kBegin,
    kCommit,
    kRollback,
    kSavepoint,
    kRollbackTo,
    kXaStart,
    kXaEnd,
    kXaCommit,
    kXaRollback,
  };

  Kind kind = Kind::kNone;
  std::string_view name;  // Of the savepoint or the XA transaction.
};
Control ParseControl(std::string_view text);

enum class Effect : uint8_t {
  kNone,
  kTruncates,
  kAlters,   // By `clauses`.
  kIndexes,  // With CREATE INDEX.
  kDropsKey,
  kDrops,
  kRenames,      // It, or another table to its name.
  kMayEditRows,  // Which are not logged.
};

struct ServerTraits {
  bool is_mariadb = false;
  bool folds_names = false;  // lower_case_table_names
};

class LoggedStatement {
 public:
  LoggedStatement(const QueryEvent& query, ServerTraits server);
  LoggedStatement(const LoggedStatement&) = delete;
  LoggedStatement& operator=(const LoggedStatement&) = delete;

  Effect EffectOn(const TableName& table) const;

  const TokenCursor& clauses() const { return clauses_; }
  Dialect dialect() const { return dialect_; }

 private:
  void Read(TokenCursor in);
  void ReadAlter(TokenCursor in);
  void ReadCreate(TokenCursor in);
  void ReadDrop(TokenCursor in);
  void ReadRename(TokenCursor in);
  void ReadWrite(TokenCursor in);
  void TakeTarget(Effect effect, TokenCursor& in);
  void AddTarget(Effect effect, const TableName& table);

  ServerTraits server_;
  Dialect dialect_;
  std::string database_;
  std::vector<Token> tokens_;

  Effect effect_ = Effect::kNone;
  std::vector<TableName> targets_;  // An empty part stands for any.
  TokenCursor clauses_{{}};
};

}  // namespace freshet::mysql
