// Statements that a session carries out by itself. They name nothing in the catalog, so the binder
// hands them on as they are.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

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
};

struct Begin {
  TransactionModes modes;
  bool is_start = false;  // Spelt START TRANSACTION, which is then its command tag.
};

struct Commit {};    // Also END.
struct Rollback {};  // Also ABORT.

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

using Command =
    std::variant<Begin, Commit, Rollback, SetTransaction, Set, Reset, Show, Flush, Deallocate>;

}  // namespace freshet::ast
