// A statement as written. It owns its strings, so it outlives the SQL text; it moves but does not
// copy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/ast/command.h"
#include "sql/ast/query.h"

namespace freshet::ast {

// The table that a statement changes.
struct Target {
  QualifiedName table;
  std::optional<Name> alias;
};

struct Insert {
  std::vector<CommonTable> with;
  Target target;
  std::vector<Name> columns;
  std::optional<Query> source;  // None for DEFAULT VALUES.
};

struct Assignment {
  Name column;
  Expr value;
};

struct Update {
  Target target;
  std::vector<Assignment> assignments;
  std::optional<Expr> where;
};

struct Delete {
  Target target;
  std::optional<Expr> where;
};

// One entry of WITH (name = value, ...). The name is in lower case, with its dots.
struct Option {
  Name name;
  std::string value;
};

struct ColumnDefinition {
  Name name;
  TypeName type;
  bool not_null = false;
  std::optional<Expr> default_value;
};

// Written on a column or on the table.
struct PrimaryKey {
  std::optional<std::string> constraint_name;
  std::vector<Name> columns;
  size_t position = 0;
};

struct CreateTable {
  QualifiedName name;
  bool if_not_exists = false;
  std::vector<ColumnDefinition> columns;
  std::vector<PrimaryKey> primary_keys;
};

struct CreateSource {
  QualifiedName name;
  bool if_not_exists = false;
  std::vector<ColumnDefinition> columns;
  std::vector<Option> options;
  Name format;
  Name encoding;
};

struct CreateView {
  QualifiedName name;
  bool if_not_exists = false;
  bool materialized = false;
  std::vector<Name> columns;
  Query query;
  std::string query_text;
};

// CREATE SINK s FROM r has the query SELECT * FROM r.
struct CreateSink {
  QualifiedName name;
  bool if_not_exists = false;
  Query query;
  std::string query_text;
  std::vector<Option> options;
};

enum class ObjectKind : uint8_t { kTable, kSource, kView, kMaterializedView, kSink };

struct Drop {
  ObjectKind kind;
  std::vector<QualifiedName> names;
  bool if_exists = false;
  bool cascade = false;
};

struct Statement;

struct Explain {
  std::unique_ptr<Statement> statement;  // Never an EXPLAIN or a Command.
};

// EXPLAIN MATERIALIZED VIEW name, or EXPLAIN SINK name.
struct ExplainRelation {
  ObjectKind kind;
  QualifiedName name;
};

struct Statement {
  using Node = std::variant<Query, Insert, Update, Delete, CreateTable, CreateSource, CreateView,
                            CreateSink, Drop, Explain, ExplainRelation, Command>;
  Node node;
  size_t position = 0;
};

}  // namespace freshet::ast
