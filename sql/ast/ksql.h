// The statements of ksqlDB. Names are spelled as it has them: in upper case, unless quoted.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/ast/expr.h"

namespace freshet::ast {

struct KsqlSelectItem {
  Expr expr;  // May be a Star or an AllFields.
  std::optional<Name> alias;
};

struct KsqlSource {
  Name name;
  std::optional<Name> alias;
};

// Here and below, lengths of time are in milliseconds.
struct KsqlWithin {
  int64_t before = 0;
  int64_t after = 0;
  std::optional<int64_t> grace;
};

struct KsqlJoin {
  enum class Kind : uint8_t { kInner, kLeft, kRight, kFull };

  Kind kind = Kind::kInner;
  KsqlSource source;
  std::optional<KsqlWithin> within;
  Expr condition;
  size_t position = 0;
};

struct KsqlWindow {
  enum class Kind : uint8_t { kTumbling, kHopping, kSession };

  Kind kind = Kind::kTumbling;
  int64_t size = 0;  // Or the gap of a session.
  int64_t advance = 0;
  std::optional<int64_t> retention;
  std::optional<int64_t> grace;
  size_t position = 0;
};

struct KsqlSelect {
  enum class Emit : uint8_t { kUnstated, kChanges, kFinal };

  std::vector<KsqlSelectItem> items;
  KsqlSource from;
  std::vector<KsqlJoin> joins;
  std::optional<KsqlWindow> window;
  std::optional<Expr> where;
  std::vector<Expr> group_by;
  std::vector<Expr> partition_by;
  std::optional<Expr> having;
  Emit emit = Emit::kUnstated;
  std::optional<int64_t> limit;
  size_t position = 0;
};

// One of WITH (name = value, ...). The name is in upper case, and the value as a string has it.
struct KsqlOption {
  Name name;
  std::string value;
};

struct KsqlColumn {
  enum class Role : uint8_t { kValue, kKey, kPrimaryKey, kHeaders, kHeader };

  Name name;
  TypeName type;
  Role role = Role::kValue;  // PRIMARY KEY (a, b) among the columns has been applied.
  std::string header;
};

struct KsqlCreate {
  Name name;
  bool is_table = false;
  bool is_source = false;
  bool or_replace = false;
  bool if_not_exists = false;
  std::vector<KsqlColumn> columns;
  std::vector<KsqlOption> options;
  std::optional<KsqlSelect> query;
};

struct KsqlInsertQuery {
  Name target;
  std::vector<KsqlOption> options;
  KsqlSelect query;
};

struct KsqlInsertValues {
  Name target;
  std::vector<Name> columns;
  std::vector<Expr> values;
};

struct KsqlDelete {
  Name target;
  std::optional<Expr> where;
};

// It is always refused, with a reason that depends on the target.
struct KsqlUpdate {
  Name target;
};

// With columns to add, or else with options.
struct KsqlAlter {
  Name name;
  bool is_table = false;
  std::vector<KsqlColumn> added;
  std::vector<KsqlOption> options;
};

struct KsqlDrop {
  Name name;
  bool is_table = false;
  bool if_exists = false;
  bool deletes_topic = false;
};

struct KsqlCreateType {
  Name name;
  bool if_not_exists = false;
  TypeName type;
};

struct KsqlDropType {
  Name name;
  bool if_exists = false;
};

struct KsqlControl {
  enum class Verb : uint8_t { kTerminate, kPause, kResume };

  Verb verb = Verb::kTerminate;
  std::optional<Name> query;  // None for ALL.
};

struct KsqlStatement;

// Of a running query, or else of a statement.
struct KsqlExplain {
  std::optional<Name> query;
  std::shared_ptr<const KsqlStatement> statement;
};

struct KsqlDescribe {
  Name name;
  bool is_extended = false;
};

struct KsqlShow {
  enum class What : uint8_t {
    kStreams,
    kTables,
    kQueries,
    kTopics,
    kTypes,
    kFunctions,
    kProperties,
    kVariables
  };

  What what = What::kStreams;
  bool is_extended = false;
  bool shows_all = false;  // SHOW ALL TOPICS
};

// SET and UNSET of a property, or DEFINE and UNDEFINE of a variable.
struct KsqlSet {
  Name name;
  std::optional<std::string> value;
  bool is_variable = false;
};

struct KsqlPrint {
  Name topic;  // As written, whatever its quotes.
  bool from_beginning = false;
  int64_t interval = 1;
  std::optional<int64_t> limit;
};

struct KsqlStatement {
  std::variant<KsqlSelect, KsqlCreate, KsqlInsertQuery, KsqlInsertValues, KsqlDelete, KsqlUpdate,
               KsqlAlter, KsqlDrop, KsqlCreateType, KsqlDropType, KsqlControl, KsqlExplain,
               KsqlDescribe, KsqlShow, KsqlSet, KsqlPrint>
      node;
  std::string text;  // With a semicolon.
};

}  // namespace freshet::ast
