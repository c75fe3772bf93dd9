// Statements that a session carries out by itself. They have no plan, so the binder hands them on
// as they are.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/ast/lock_mode.h"
#include "sql/ast/name.h"

namespace freshet::ast {

enum class IsolationLevel : uint8_t {
  kReadUncommitted,
  kReadCommitted,
  kRepeatableRead,
  kSerializable
};

struct TransactionModes {
  std::optional<IsolationLevel> isolation;
  std::optional<bool> read_only;
  std::optional<bool> deferrable;
};

struct Begin {
  TransactionModes modes;
  bool is_start = false;  // Spelt START TRANSACTION, which is then its command tag.
};

// Also END.
struct Commit {
  bool chain = false;
};

// Also ABORT.
struct Rollback {
  bool chain = false;
};

struct Savepoint {
  enum class Action : uint8_t { kDefine, kRelease, kRollBackTo };
  Action action = Action::kDefine;
  std::string name;
};

struct LockTables {
  std::vector<QualifiedName> tables;
  LockMode mode = LockMode::kAccessExclusive;
  bool nowait = false;
};

// Asks for what Freshet does all the time.
struct Upkeep {
  enum class Kind : uint8_t { kRefresh, kVacuum, kAnalyze, kCheckpoint };
  struct Subject {
    QualifiedName name;
    std::vector<Name> columns;
  };
  Kind kind = Kind::kRefresh;
  std::vector<Subject> subjects;
};

struct SetTransaction {
  TransactionModes modes;
  bool for_session = false;  // SET SESSION CHARACTERISTICS AS TRANSACTION
};

// Names of settings are in lower case. TIME ZONE is "timezone", NAMES is "client_encoding", SCHEMA
// is "search_path" and TRANSACTION ISOLATION LEVEL is "transaction_isolation".
struct Set {
  std::string name;
  std::vector<std::string> values;  // None for DEFAULT.
  bool local = false;
};

struct Reset {
  std::optional<std::string> name;  // None for ALL.
};

struct Show {
  std::optional<std::string> name;  // None for ALL.
};

struct Flush {};

struct Deallocate {
  std::optional<std::string> name;  // None for ALL.
};

using Command = std::variant<Begin, Commit, Rollback, SetTransaction, Set, Reset, Show, Flush,
                             Savepoint, LockTables, Upkeep, Deallocate>;

}  // namespace freshet::ast
