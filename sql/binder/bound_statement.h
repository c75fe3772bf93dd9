// A statement whose names and types are resolved against one catalog. No plan here is optimized.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/ast/command.h"
#include "sql/catalog/relation.h"
#include "sql/plan/plan.h"

namespace freshet {

namespace ast {
struct AccessStatement;
struct FeedDefinition;
struct FlinkStatement;
struct KsqlStatement;
}  // namespace ast

// In bound_timing.h.
struct BoundSubscription;
struct BoundTiming;

struct BoundQuery {
  Plan plan;
  std::vector<std::string> column_names;  // One for each of plan.types, none of which is unknown.
  std::vector<ColumnOrigin> origins;      // One for each too, or empty if none has one.
  std::shared_ptr<const BoundTiming> timing;  // Set by AS OF and SUBSCRIBE.
};

struct BoundConflict {
  std::vector<RelationId> arbiters;  // Unique indexes, and the table itself for its primary key.

  // None for DO NOTHING. It scans kWrittenRelation for the existing row, the proposed one and a
  // bigint, and gives the old row, the new one and that bigint.
  std::optional<Plan> update;
  std::vector<uint32_t> drawn;  // As in BoundUpdate.
};

// Whoever runs these three checks the constraints, and fills in row ids, values of sequences and
// generated columns. `returning` scans kWrittenRelation for each row that was written or deleted,
// followed by any columns of FROM or USING.
struct BoundInsert {
  RelationPtr table;

  // Every visible column in the table's order and type, with defaults filled in. Then for each that
  // has a sequence, a boolean that says whether to take the value from there.
  Plan plan;
  std::optional<BoundConflict> on_conflict;
  std::optional<BoundQuery> returning;

  // Of COPY FROM: the columns that the client sends, which `plan` scans kWrittenRelation for.
  std::optional<std::vector<uint32_t>> copied;
};

struct BoundUpdate {
  RelationPtr table;
  Plan plan;  // Every old column, hidden ones too; every new one; and those that RETURNING needs.
  std::vector<uint32_t> drawn;  // The columns that take the next value of their sequence.
  bool is_joined = false;       // A row may then come several times.
  std::optional<BoundQuery> returning;
};

struct BoundDelete {
  RelationPtr table;
  Plan plan;  // Every old column, hidden ones too, and those that RETURNING needs.
  bool is_joined = false;
  std::optional<BoundQuery> returning;
};

struct BoundTruncate {
  std::vector<RelationPtr> tables;  // Each once.
  bool restart_identity = false;
  std::vector<std::string> notices;
};

// The relation and its sequences have no ids yet, and its name may be taken. A materialized view
// has no layout yet, an index no plan, and a type no OID.
struct BoundCreate {
  Relation relation;
  bool if_not_exists = false;
  std::vector<Relation> indexes;    // Of a table's UNIQUE constraints.
  RelationPtr parent;               // Of an index.
  std::vector<Relation> sequences;  // Of a table's serial and identity columns.
  RelationPtr replaced;             // By CREATE OR REPLACE VIEW.
  bool concurrently = false;

  // Set if the columns or the key are left to the upstream, which is asked when the statement runs.
  std::shared_ptr<const ast::FeedDefinition> undescribed;
};

struct BoundCreateAs {
  BoundCreate table;
  std::optional<Plan> rows;  // None for WITH NO DATA.
};

struct DroppedColumn {
  uint32_t column;
  std::string name;
  bool cascade = false;
};

// An added column whose value differs from row to row.
struct FilledColumn {
  uint32_t column;
  std::optional<Expr> value;  // None if it has a sequence or is generated.
};

struct RetypedColumn {
  uint32_t column;
  std::optional<Expr> value;  // Over the old columns. None if the stored values stand as they are.
};

struct BoundAlter {
  RelationKind kind;   // As the statement names it.
  RelationPtr before;  // Null if IF EXISTS let it pass.
  Relation after;      // New entries of `layout.added` are yet to be made constants.
  std::vector<DroppedColumn> dropped_columns;
  std::vector<RelationId> dropped_indexes;
  std::vector<FilledColumn> filled_columns;
  std::vector<Relation> new_indexes;
  bool adds_constraints = false;  // NOT NULL or CHECK, which the existing rows must pass.
  std::vector<std::string> notices;

  std::vector<Relation> sequences;  // New or redefined. One without a counter starts anew.
  std::vector<RelationId> dropped_sequences;
  std::vector<RetypedColumn> retyped_columns;
  std::vector<std::string> checked_keys;   // The foreign keys that the existing rows must pass.
  std::vector<RelationId> cascading_keys;  // Dropped with CASCADE, as in ForeignKey::parent_key.
  bool resnapshots = false;
};

struct BoundDrop {
  RelationKind kind;
  std::vector<RelationPtr> relations;  // Those named, each once; not what depends on them.
  bool cascade = false;
  std::vector<std::string> skipped;  // Names that IF EXISTS let pass.
  bool concurrently = false;
};

// The two differ only in a comment.
struct BoundComment {
  RelationPtr before;
  RelationPtr after;
};

// Its names are resolved when it runs, since each of its changes builds on the one before.
struct BoundAccess {
  std::shared_ptr<const ast::AccessStatement> statement;
};

// Likewise.
struct BoundFlink {
  std::shared_ptr<const ast::FlinkStatement> statement;
};

// Likewise.
struct BoundKsql {
  std::shared_ptr<const ast::KsqlStatement> statement;
};

struct BoundSetConstraints {
  std::optional<std::vector<RelationId>> keys;  // Of foreign keys. None for ALL.
  bool deferred = false;
};

struct BoundExplain {
  // A query, a materialized view or sink that is not created, or one that exists.
  std::variant<BoundQuery, BoundCreate, RelationPtr> subject;
};

using BoundStatement =
    std::variant<BoundQuery, BoundInsert, BoundUpdate, BoundDelete, BoundTruncate, BoundCreate,
                 BoundCreateAs, BoundAlter, BoundDrop, BoundSetConstraints, BoundComment,
                 BoundExplain, BoundAccess, BoundFlink, BoundKsql, ast::Command>;

// The plans that the one-shot executor is to run.
std::vector<Plan*> ExecutedPlans(BoundStatement& statement);

// Null unless it is a SUBSCRIBE, whose plan is then its query.
const BoundSubscription* SubscriptionOf(const BoundStatement& statement);

// A query, or the RETURNING of a statement that has one. Otherwise null.
const BoundQuery* ReturnedRows(const BoundStatement& statement);

}  // namespace freshet
