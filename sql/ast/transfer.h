// Statements about how rows and statements travel between a client and its session: COPY, cursors,
// and statements that are prepared by name.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/ast/query.h"

namespace freshet::ast {

struct Statement;

// The older syntax is read as the option that replaced it.
struct CopyOption {
  Name name;
  std::optional<std::string> value;
  std::optional<std::vector<Name>> columns;  // Empty for *.
};

// COPY ... FROM STDIN, or TO STDOUT.
struct Copy {
  bool is_from = false;
  QualifiedName table;
  std::vector<Name> columns;
  std::unique_ptr<Statement> query;  // In place of the table.
  std::vector<CopyOption> options;
  std::optional<Expr> where;
};

struct DeclareCursor {
  std::string name;
  bool binary = false;
  std::optional<bool> scroll;
  bool hold = false;
  std::unique_ptr<Statement> query;
};

// FETCH or MOVE. BACKWARD is kForward with the count negated, and ALL is the largest count.
struct Fetch {
  enum class Direction : uint8_t { kForward, kAbsolute, kRelative };
  std::string cursor;
  Direction direction = Direction::kForward;
  int64_t count = 1;
  bool is_move = false;
  std::optional<std::string> timeout;  // An interval.
};

struct CloseCursor {
  std::optional<std::string> name;  // None for ALL.
};

struct Prepare {
  std::string name;
  std::vector<TypeName> parameter_types;
  std::shared_ptr<const Statement> statement;  // Which outlives the PREPARE.
};

struct Execute {
  std::string name;
  std::vector<Expr> arguments;
};

enum class Discard : uint8_t { kAll, kPlans, kSequences, kTemporary };

struct Unlisten {};

// As in PostgreSQL, the code is read only when it runs.
struct Do {
  std::string code;
  size_t position = 0;
};

// These act on what a session holds by name, or run other statements, and are never bound.
using PortalCommand = std::variant<Fetch, CloseCursor, Prepare, Execute, Discard, Unlisten, Do>;

}  // namespace freshet::ast
