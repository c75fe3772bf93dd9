#include "server/ddl/alter_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "server/ddl/build_index.h"
#include "server/ddl/ddl.h"
#include "server/ddl/feed_ddl.h"
#include "server/ddl/foreign_key_ddl.h"
#include "server/ddl/rewrite_table.h"
#include "server/ddl/sequence_ddl.h"
#include "server/ddl/set_schema.h"
#include "server/statement/dml.h"
#include "server/statement/foreign_keys.h"
#include "server/statement/new_rows.h"
#include "server/statement/reading.h"
#include "server/statement/statement_environment.h"
#include "server/statement/table_locks.h"
#include "server/statement/table_writer.h"
#include "sql/binder/restructure.h"
#include "sql/catalog/comments.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/table_sinks.h"
#include "sql/expr/build.h"
#include "sql/expr/evaluate.h"
#include "sql/optimizer/passes.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

bool UsesColumn(const Relation& reader, RelationId table, uint32_t column) {
  if (IsSinkInto(reader, table)) return std::ranges::count(TargetColumns(reader), column) > 0;
  if (!reader.plan || std::ranges::count(reader.depends_on, table) == 0) return false;
  const Plan plan = RunsAsJob(reader) ? *reader.plan : PruneColumns(HoistLets(*reader.plan));
  bool found = false;
  ForEachNode(plan, [&](const Plan& node) {
    const auto* scan = std::get_if<Scan>(&node.node);
    if (scan != nullptr && scan->relation == table && std::ranges::count(scan->columns, column) > 0)
      found = true;
  });
  return found;
}

void DropReadersOfColumn(const Relation& table, const DroppedColumn& dropped,
                         const StatementContext& context) {
  std::vector<RelationPtr> readers = context.transaction.catalog()->Dependents(table.id);
  std::erase_if(readers, [&](const RelationPtr& reader) {
    return reader->kind == RelationKind::kIndex || !UsesColumn(*reader, table.id, dropped.column);
  });
  const std::string subject = fmt::format("column {} of {}", dropped.name, Describe(table));
  DropDependents(subject, readers, dropped.cascade, context);
}

void RefuseToRetypeForViews(const BoundAlter& alter, const StatementContext& context) {
  const Relation& table = *alter.before;
  CheckDependentsAreKnown(table, context);
  for (const RelationPtr& reader : context.transaction.catalog()->Dependents(table.id)) {
    for (const auto& [column, value] : alter.retyped_columns) {
      if (reader->kind == RelationKind::kIndex || !UsesColumn(*reader, table.id, column)) continue;
      throw SqlError(SqlState::kFeatureNotSupported,
                     "cannot alter type of a column used by a view or rule")
          .WithDetail(fmt::format("rule _RETURN on {} depends on column \"{}\"", Describe(*reader),
                                  table.columns[column].name));
    }
  }
}

// A deferred check holds the id of its table, and values of the old types.
void RefuseIfChecksArePending(const Relation& table, const StatementContext& context) {
  const Catalog& catalog = *context.transaction.catalog();
  for (const KeyCheck& check : context.transaction.deferred().checks) {
    const RelationPtr child = catalog.Find(check.table);
    if (child == nullptr) continue;
    const auto key = std::ranges::find(child->foreign_keys, check.key, &ForeignKey::id);
    if (key == child->foreign_keys.end() || (child->id != table.id && key->parent != table.id))
      continue;
    throw SqlError(
        SqlState::kObjectInUse,
        fmt::format("cannot ALTER TABLE \"{}\" because it has pending trigger events", table.name));
  }
}

// Those whose values may be others than before.
std::vector<uint32_t> ConvertedColumns(const BoundAlter& alter) {
  std::vector<uint32_t> columns;
  for (const auto& [column, value] : alter.retyped_columns) {
    if (value) columns.push_back(column);
  }
  return columns;
}

void CheckAllRows(const Relation& table, const StatementContext& context) {
  const Plan scan = MakeScan(table);
  const auto rows = OpenRows(scan, context);
  while (const std::optional<Batch> batch = rows->Next()) CheckExistingRows(table, *batch, context);
}

size_t CountRows(const Relation& table, const StatementContext& context) {
  const Plan scan = MakeScan(table);
  size_t count = 0;
  const auto rows = OpenRows(scan, context);
  while (const std::optional<Batch> batch = rows->Next()) count += batch->size();
  return count;
}

// `write` changes each row that the statement sees. A snapshot that is kept may lack some.
template <typename Write>
void WriteEveryRow(const Relation& table, const StatementContext& context, const Write& write) {
  std::optional<size_t> expected;
  if (context.transaction.keeps_snapshot()) expected = CountRows(table, context.AtNewest());
  const std::optional<Written> written = write(context.AfterDdl());
  if (!written || (expected && written->count != *expected)) throw SerializationFailure();
}

// The views need each row taken back, so there is no shorter way. Foreign keys are not followed,
// since the tables that refer to this one are emptied too.
void DeleteAllRows(const Relation& table, const StatementContext& context) {
  WriteEveryRow(table, context, [&](const StatementContext& current) -> std::optional<Written> {
    const Plan scan = MakeScan(table);
    TableWriter writer(table, current);
    Written written;
    const auto rows = OpenRows(scan, current);
    while (std::optional<Batch> batch = rows->Next()) {
      if (batch->empty()) continue;
      if (!writer.LockOldRows(*batch)) return std::nullopt;
      written.count += batch->size();
      writer.Delete(std::move(*batch));
      current.transaction.Reserve(writer.bytes());
    }
    std::ignore = writer.Finish();
    return written;
  });
}

// Gives each row its own value in the added columns where no one constant will do.
void FillColumns(const RelationPtr& table, std::span<const FilledColumn> filled,
                 const StatementContext& context) {
  Plan scan = MakeScan(*table);
  std::vector<Expr> old_and_new = ColumnsOf(scan);
  for (Expr& column : ColumnsOf(scan)) old_and_new.push_back(std::move(column));
  BoundUpdate update{.table = table};
  for (const auto& [column, value] : filled) {
    if (value) {
      old_and_new[Width(scan) + column] = *value;
    } else {
      update.drawn.push_back(column);
    }
  }
  update.plan = MakeProject(std::move(scan), std::move(old_and_new));
  WriteEveryRow(*table, context,
                [&](const StatementContext& current) { return RunUpdate(update, current); });
}

RelationPtr Redefine(const RelationPtr& before, Relation after, const StatementContext& context) {
  StatementEnvironment environment(context);
  const EvalContext now = environment.eval();
  for (Expr& value : after.layout.added) value = MakeConstant(EvaluateConstant(value, now));
  ProvideCounter(after, context);
  if (after.kind == RelationKind::kTable) UpdateDependencies(after, *context.transaction.catalog());
  SealOptions(after, context);
  CarryConstraintComments(*before, after);
  auto redefined = std::make_shared<const Relation>(std::move(after));
  context.transaction.Replace(before, redefined);
  return redefined;
}

void DropIndexOf(Relation& table, RelationId id, const BoundAlter& alter,
                 const StatementContext& context) {
  const RelationPtr index = context.transaction.catalog()->Find(id);
  const bool cascade = std::ranges::count(alter.cascading_keys, id) > 0;
  const auto needs_it = [id](const ForeignKey& key) { return key.parent_key == id; };
  if (cascade) std::erase_if(table.foreign_keys, needs_it);
  const bool is_settled = std::ranges::none_of(table.foreign_keys, needs_it);
  DropForeignKeysTo(
      *index, cascade, [&](RelationId child) { return is_settled && child == table.id; }, context);
  context.transaction.Remove(id);
}

// Puts `after` into the catalog, and makes the rows agree with it.
RelationPtr ChangeTable(const BoundAlter& alter, Relation after, const StatementContext& context) {
  for (const Relation& index : alter.new_indexes) {
    if (index.id != RelationId{}) context.transaction.Remove(index.id);  // It is built again.
  }
  if (RewritesRows(alter)) {
    RefuseIfChecksArePending(*alter.before, context);
    return RewriteTable(alter, std::move(after), context);
  }
  RelationPtr relation = Redefine(alter.before, std::move(after), context);
  if (!alter.filled_columns.empty()) {
    FillColumns(WithValidatedChecks(*relation), alter.filled_columns, context);
  } else if (alter.adds_constraints) {
    CheckAllRows(*WithValidatedChecks(*relation), context.AtNewest());
  }
  return relation;
}

// Each relation holds the name of its schema.
bool RenameSchema(const RelationPtr& schema, const Relation& renamed,
                  const StatementContext& context) {
  CheckDependentsAreKnown(*schema, context);
  std::vector<RelationPtr> members = context.transaction.catalog()->Dependents(schema->id);
  std::erase_if(members, [&](const RelationPtr& other) { return other->schema != schema->name; });
  bool is_current = true;
  for (const RelationPtr& member : members) is_current &= LockExclusively(*member, context);
  if (!is_current) return false;

  context.transaction.Replace(schema, std::make_shared<const Relation>(renamed));
  for (const RelationPtr& member : members) {
    const auto moved = std::make_shared<Relation>(*member);
    moved->schema = renamed.name;
    context.transaction.Replace(member, moved);
  }
  return true;
}

}  // namespace

bool AlterRelation(const BoundAlter& alter, const StatementContext& context) {
  if (alter.before && !LockExclusively(*alter.before, context)) return false;
  if (!LockSequences(alter, context)) return false;
  for (const std::string& notice : alter.notices) context.output.Notice(notice);
  if (!alter.before) return true;
  if (alter.resnapshots) return Resnapshot(alter.before, context);
  if (alter.kind == RelationKind::kSchema) return RenameSchema(alter.before, alter.after, context);
  if (alter.after.schema != alter.before->schema)
    return MoveToSchema(alter.before, alter.after.schema, context);

  if (!alter.dropped_columns.empty()) CheckDependentsAreKnown(*alter.before, context);
  for (const DroppedColumn& column : alter.dropped_columns)
    DropReadersOfColumn(*alter.before, column, context);
  if (!alter.retyped_columns.empty()) RefuseToRetypeForViews(alter, context);
  Relation after = alter.after;
  std::vector<ForeignKey> new_keys = TakeNewForeignKeys(after);
  for (const RelationId index : alter.dropped_indexes) DropIndexOf(after, index, alter, context);
  const RelationId old_id = after.id;
  if (DropsPrimaryKey(alter)) {
    const bool cascade = std::ranges::count(alter.cascading_keys, old_id) > 0;
    DropForeignKeysToPrimaryKey(after, alter.before->key_name, cascade, context);
  }
  DefineColumnSequences(after, alter.sequences, context);
  const RelationId new_id = ChangeTable(alter, std::move(after), context)->id;
  DropColumnSequences(alter, context);
  if (new_id != old_id) PassOnOwnedSequences(old_id, new_id, context);
  RelationPtr relation = context.transaction.catalog()->Find(new_id);
  for (const Relation& index : alter.new_indexes) BuildIndex(index, *relation, context);
  if (relation->id != old_id || !alter.retyped_columns.empty()) {
    RenewForeignKeys(old_id, relation->id, ConvertedColumns(alter), context);
    relation = context.transaction.catalog()->Find(relation->id);
  }
  for (ForeignKey& key : new_keys) {
    if (key.parent == old_id) key.parent = relation->id;
  }
  for (const ForeignKey& key : relation->foreign_keys) {
    if (std::ranges::count(alter.checked_keys, key.name) > 0)
      CheckExistingReferences(*relation, key, context);
  }
  AddForeignKeys(relation->id, std::move(new_keys), context);
  return true;
}

bool TruncateTables(const BoundTruncate& truncate, const StatementContext& context) {
  for (const RelationPtr& table : truncate.tables) {
    if (!LockExclusively(*table, context)) return false;
    if (truncate.restart_identity && !LockOwnedSequences(*table, context)) return false;
  }
  for (const std::string& notice : truncate.notices) context.output.Notice(notice);
  for (const RelationPtr& table : truncate.tables) {
    DeleteAllRows(*table, context);
    if (truncate.restart_identity) RestartOwnedSequences(*table, context);
  }
  return true;
}

}  // namespace freshet
