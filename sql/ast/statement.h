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
#include "sql/ast/describing.h"
#include "sql/ast/dialect.h"
#include "sql/ast/query.h"
#include "sql/ast/referential_action.h"
#include "sql/ast/transfer.h"

namespace freshet::ast {

// The WITH clause before INSERT, UPDATE or DELETE.
struct With {
  std::vector<CommonTable> tables;
  bool recursive = false;
};

// The table that a statement changes.
struct Target {
  QualifiedName table;
  std::optional<Name> alias;
};

struct Assignment {
  Name column;
  Expr value;
  std::vector<Name> further_columns;  // In (a, b, c) = (SELECT ...), all but the first.
};

// The key of an index: a column's name or any expression, with its order.
using IndexKey = OrderItem;

struct OnConflict {
  // The unique key that is meant: by its parts, by its name, or with neither, any.
  std::vector<IndexKey> keys;
  std::optional<Expr> key_predicate;
  std::optional<Name> constraint;

  std::vector<Assignment> assignments;  // None for DO NOTHING.
  std::optional<Expr> where;
  size_t position = 0;
};

enum class Overriding : uint8_t { kNothing, kSystemValue, kUserValue };

struct Insert {
  With with;
  Target target;
  std::vector<Name> columns;
  Overriding overriding = Overriding::kNothing;
  std::optional<Query> source;  // None for DEFAULT VALUES.
  std::optional<OnConflict> on_conflict;
  std::vector<SelectItem> returning;
};

struct Update {
  With with;
  Target target;
  std::vector<Assignment> assignments;
  std::vector<FromItem> from;
  std::optional<Expr> where;
  std::vector<SelectItem> returning;
};

struct Delete {
  With with;
  Target target;
  std::vector<FromItem> from;  // USING
  std::optional<Expr> where;
  std::vector<SelectItem> returning;
};

struct Truncate {
  std::vector<QualifiedName> tables;
  bool restart_identity = false;
  bool cascade = false;
};

// One entry of WITH (name = value, ...). The name is in lower case, with its dots.
struct Option {
  Name name;
  std::string value;
};

// Likewise, where the value may be SECRET name, or in "connection = name", a connection's name.
struct ConnectorOption {
  Name name;
  std::string value;
  std::optional<QualifiedName> reference;  // In place of `value`.
};

// Each is absent unless it was written.
struct SequenceOptions {
  // `value` is absent in NO MINVALUE, NO MAXVALUE and a bare RESTART.
  struct Setting {
    std::optional<int64_t> value;
  };

  std::optional<TypeName> type;
  std::optional<int64_t> start;
  std::optional<int64_t> increment;
  std::optional<int64_t> cache;
  std::optional<Setting> min;
  std::optional<Setting> max;
  std::optional<Setting> restart;
  std::optional<bool> cycles;
  std::optional<std::vector<Name>> owned_by;  // The parts of a column's name; none for NONE.
  std::optional<QualifiedName> name;          // SEQUENCE NAME, of an identity column.
};

// GENERATED ... AS IDENTITY
struct Identity {
  bool always = false;
  SequenceOptions options;
};

struct ColumnDefinition {
  Name name;
  TypeName type;
  bool not_null = false;
  std::optional<Expr> default_value;
  std::optional<Identity> identity;
  std::optional<Expr> generated;
};

// This and a Check are written on a column or on the table.
struct Key {
  std::optional<std::string> constraint_name;
  std::vector<Name> columns;
  size_t position = 0;
  bool nulls_distinct = true;
  std::vector<Option> storage_parameters;
  std::optional<Name> index;  // USING INDEX, in place of `columns`.
};

struct Check {
  std::optional<std::string> constraint_name;
  Expr condition;
  bool not_valid = false;
};

struct ForeignKey {
  std::optional<std::string> constraint_name;
  std::vector<Name> columns;
  QualifiedName parent;
  std::vector<Name> parent_columns;  // None for its primary key.
  bool match_full = false;
  ReferentialAction on_update = ReferentialAction::kNoAction;
  ReferentialAction on_delete = ReferentialAction::kNoAction;
  std::vector<Name> cleared;  // As in ON DELETE SET NULL (a, b).
  Deferral deferral = Deferral::kNotDeferrable;
  bool not_valid = false;
};

// LIKE table INCLUDING ...
struct LikeTable {
  QualifiedName table;
  size_t place = 0;  // How many columns are written before it.
  bool comments = false;
  bool constraints = false;
  bool defaults = false;
  bool generated = false;
  bool identity = false;
  bool indexes = false;
};

// WATERMARK FOR column AS value
struct Watermark {
  Name column;
  Expr value;
};

// What stands between the parentheses of CREATE TABLE, or after the ADD of ALTER TABLE.
struct TableElements {
  std::vector<ColumnDefinition> columns;
  std::vector<Key> primary_keys;
  std::vector<Key> unique_keys;
  std::vector<Check> checks;
  std::vector<ForeignKey> foreign_keys;
  std::vector<LikeTable> likes;
  std::optional<Watermark> watermark;
};

enum class OnCommit : uint8_t { kPreserveRows, kDeleteRows, kDrop };

// The name of what is declared TEMPORARY arrives in the schema pg_temp.
struct CreateTable {
  QualifiedName name;
  bool if_not_exists = false;
  TableElements elements;
  std::optional<OnCommit> on_commit;
  std::vector<Option> storage_parameters;
  bool unlogged = false;
  bool append_only = false;
};

struct CreateTableAs {
  QualifiedName name;
  bool if_not_exists = false;
  std::vector<Name> columns;
  Query query;
  bool with_data = true;
  std::optional<OnCommit> on_commit;
  std::vector<Option> storage_parameters;
  bool unlogged = false;
};

struct CreateIndex {
  std::optional<Name> name;
  bool if_not_exists = false;
  bool unique = false;
  bool nulls_distinct = true;
  QualifiedName parent;
  std::vector<IndexKey> keys;
  std::vector<Name> included;
  std::optional<Expr> where;
  std::vector<Name> operator_classes;  // For each key; empty if none is written.
  std::vector<Option> storage_parameters;
  bool concurrently = false;
};

struct CreateSequence {
  QualifiedName name;
  bool if_not_exists = false;
  SequenceOptions options;
  bool temporary = false;
  bool unlogged = false;
};

struct CreateType {
  QualifiedName name;
  bool is_enum = false;
  std::vector<Name> labels;              // Of an enum.
  std::vector<ColumnDefinition> fields;  // Of a composite type.
};

struct CreateSchema {
  Name name;
  bool if_not_exists = false;
  std::optional<Name> owner;  // AUTHORIZATION. Its text is empty for CURRENT_USER.
};

struct FeedDefinition;  // In feed.h.
using FeedPtr = std::shared_ptr<const FeedDefinition>;

// Also the CREATE TABLE of one that a connector fills.
struct CreateSource {
  QualifiedName name;
  bool if_not_exists = false;
  bool is_table = false;
  FeedPtr feed;
};

// [WITH (...)] AS 'value'
struct AlterSecret {
  std::vector<ConnectorOption> options;
  std::string value;
};

struct CreateSecret {
  QualifiedName name;
  bool if_not_exists = false;
  AlterSecret contents;
};

struct CreateConnection {
  QualifiedName name;
  bool if_not_exists = false;
  std::vector<ConnectorOption> options;
};

struct CreateView {
  QualifiedName name;
  bool if_not_exists = false;
  bool materialized = false;
  std::vector<Name> columns;
  Query query;
  std::string query_text;
  bool or_replace = false;
  std::vector<Option> storage_parameters;
  bool emits_on_close = false;
};

// CREATE SINK s FROM r has the query SELECT * FROM r.
struct CreateSink {
  QualifiedName name;
  bool if_not_exists = false;
  Query query;
  std::string query_text;
  FeedPtr feed;
  bool emits_on_close = false;
};

enum class ObjectKind : uint8_t {
  kTable,
  kSource,
  kView,
  kMaterializedView,
  kSink,
  kIndex,
  kType,
  kSequence,
  kSchema,
  kSecret,
  kConnection,
};

struct Drop {
  ObjectKind kind;
  std::vector<QualifiedName> names;
  bool if_exists = false;
  bool cascade = false;
  bool concurrently = false;
};

struct Rename {
  enum class Part : uint8_t { kRelation, kColumn, kConstraint };
  Part part;
  Name from;  // Unused for the relation itself.
  Name to;
};

struct AddElements {
  TableElements elements;
  bool if_not_exists = false;  // Of its one column.
};

struct DropElement {
  bool is_constraint = false;  // Or else a column.
  Name name;
  bool if_exists = false;
  bool cascade = false;
};

struct AlterDefault {
  Name column;
  std::optional<Expr> value;  // None for DROP DEFAULT.
};

struct AlterNotNull {
  Name column;
  bool not_null = false;
};

struct AlterType {
  Name column;
  TypeName type;
  std::optional<Expr> conversion;  // USING
};

struct AlterIdentity {
  enum class Verb : uint8_t { kAdd, kSet, kDrop };
  Verb verb = Verb::kSet;
  Name column;
  std::optional<bool> always;
  SequenceOptions options;
  bool if_exists = false;
};

struct AlterConstraint {
  Name name;
  std::optional<Deferral> deferral;  // None for VALIDATE CONSTRAINT.
};

// SET (...), RESET (...), SET LOGGED or SET UNLOGGED.
struct AlterStorage {
  std::vector<Option> set;
  std::vector<Option> reset;
  std::optional<bool> unlogged;
};

struct SetSchema {
  Name schema;
};

// ALTER TYPE ... ADD VALUE
struct AddLabel {
  Name label;
  bool if_not_exists = false;
  std::optional<Name> neighbor;
  bool before = false;
};

struct AlterConnection {
  std::vector<ConnectorOption> set;
  std::vector<Name> reset;
};

struct Resnapshot {};

struct Alter {
  using Action = std::variant<Rename, AddElements, DropElement, AlterDefault, AlterNotNull,
                              AlterType, AlterIdentity, AlterConstraint, AlterStorage, SetSchema,
                              SequenceOptions, AddLabel, AlterSecret, AlterConnection, Resnapshot>;
  ObjectKind kind;
  QualifiedName name;
  bool if_exists = false;
  std::vector<Action> actions;  // A Rename stands alone.
};

// A statement on roles, privileges, owners or databases (access.h).
struct AccessStatement;
using AccessPtr = std::shared_ptr<const AccessStatement>;

struct SetConstraints {
  std::vector<QualifiedName> names;  // None for ALL.
  bool deferred = false;
};

// SELECT ... AS OF, or SUBSCRIBE (timed_query.h).
struct TimedQuery;
using TimedQueryPtr = std::shared_ptr<const TimedQuery>;

struct FlinkStatement;  // In flink.h.
using FlinkPtr = std::shared_ptr<const FlinkStatement>;

struct KsqlStatement;  // In ksql.h.
using KsqlPtr = std::shared_ptr<const KsqlStatement>;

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
  using Node =
      std::variant<Query, Comment, ShowCatalog, Insert, Update, Delete, Copy, DeclareCursor,
                   PortalCommand, Truncate, CreateTable, CreateTableAs, CreateIndex, CreateType,
                   CreateSchema, CreateSource, CreateView, CreateSink, CreateSequence, CreateSecret,
                   CreateConnection, SetConstraints, Alter, Drop, Explain, ExplainRelation,
                   AccessPtr, TimedQueryPtr, FlinkPtr, KsqlPtr, Command>;
  Node node;
  size_t position = 0;
  SqlDialect dialect = SqlDialect::kPostgres;
};

}  // namespace freshet::ast
