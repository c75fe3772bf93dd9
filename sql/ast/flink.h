// The statements of Flink SQL that PostgreSQL's have no counterpart for. Its queries and views
// arrive as those of any dialect.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/ast/statement.h"

namespace freshet::ast {

struct FlinkColumn {
  struct Metadata {
    std::string key;  // The column's name if there is no FROM.
    bool is_virtual = false;
  };

  Name name;
  std::optional<TypeName> type;  // One of these two.
  std::optional<Expr> computed;
  std::string computed_text;
  std::optional<Metadata> metadata;
  bool not_null = false;
  std::string comment;
};

// LIKE table [(EXCLUDING ALL, OVERWRITING OPTIONS, ...)]
struct FlinkLike {
  enum class Strategy : uint8_t { kIncluding, kExcluding, kOverwriting };

  QualifiedName table;
  Strategy constraints = Strategy::kIncluding;
  Strategy generated = Strategy::kIncluding;
  Strategy metadata = Strategy::kIncluding;
  Strategy options = Strategy::kOverwriting;
  Strategy watermarks = Strategy::kIncluding;
};

// The name of a TEMPORARY one arrives in the schema pg_temp. Options' names keep their case.
struct FlinkCreateTable {
  QualifiedName name;
  bool if_not_exists = false;
  std::vector<FlinkColumn> columns;
  std::optional<Watermark> watermark;
  std::string watermark_text;  // Of its expression.
  std::optional<Key> primary_key;
  std::vector<Name> partitioned_by;
  std::string comment;
  std::vector<Option> options;
  std::optional<FlinkLike> like;
  std::optional<Query> query;
  std::string query_text;
};

struct FlinkInsert {
  QualifiedName table;
  std::vector<Option> options;  // Of an OPTIONS hint on the table.
  std::vector<Name> columns;
  Query query;
  std::string query_text;
};

// EXECUTE STATEMENT SET BEGIN ... END. psql ends a statement at its first semicolon, which leaves
// the set open; BEGIN STATEMENT SET is an open one without inserts.
struct FlinkStatementSet {
  std::vector<FlinkInsert> inserts;
  bool is_open = false;
};

struct FlinkEndSet {};  // END

struct FlinkDrop {
  QualifiedName name;
  bool is_view = false;
  bool is_temporary = false;
  bool if_exists = false;
};

// SET 'key' = 'value', RESET 'key', and without a key, SET or RESET of all.
struct FlinkSet {
  std::optional<Name> key;
  std::optional<std::string> value;
  bool resets = false;
};

struct FlinkShow {
  enum class What : uint8_t { kTables, kViews, kJobs, kCatalogs, kDatabases };
  What what = What::kTables;
};

struct FlinkDescribe {
  QualifiedName name;
};

struct FlinkStopJob {
  Name id;
};

struct FlinkStatement {
  std::variant<FlinkCreateTable, FlinkInsert, FlinkStatementSet, FlinkEndSet, FlinkDrop, FlinkSet,
               FlinkShow, FlinkDescribe, FlinkStopJob>
      node;
  bool is_explained = false;  // EXPLAIN stands before an insert or a statement set.
};

}  // namespace freshet::ast
