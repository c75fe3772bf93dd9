#include "server/ddl/rewrite_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "server/statement/key_guard.h"
#include "server/statement/new_rows.h"
#include "server/statement/reading.h"
#include "server/statement/table_locks.h"
#include "server/statement/table_writer.h"
#include "sql/binder/restructure.h"
#include "sql/catalog/comments.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/table_sinks.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

// The binder counts on a primary key only to group rows and to join a subquery.
bool MayCountOnKey(const Plan& plan) {
  bool found = false;
  ForEachNode(plan, [&found](const Plan& node) {
    found |=
        std::holds_alternative<Aggregate>(node.node) || std::holds_alternative<Join>(node.node);
  });
  return found;
}

void CheckCanMove(const Relation& reader, const BoundAlter& alter) {
  const bool is_job = reader.kind != RelationKind::kView;
  if (!is_job && !(DropsPrimaryKey(alter) && reader.plan && MayCountOnKey(*reader.plan))) return;
  throw SqlError(
      SqlState::kFeatureNotSupported,
      fmt::format("cannot {} {} while {} {} it", is_job ? "rewrite" : "drop the primary key of",
                  Describe(*alter.before), Describe(reader),
                  IsSinkInto(reader, alter.before->id) ? "fills" : "reads"))
      .WithHint(fmt::format("Drop the {}, and create it again afterwards.", KindName(reader.kind)));
}

// Gives the columns that `old_scan` gave. The view reads none whose type has changed, and of a row
// id asks only whether it is there.
Plan ScanInstead(const Plan& old_scan, const Relation& table) {
  std::vector<Expr> outputs;
  outputs.reserve(old_scan.types.size());
  for (const uint32_t place : std::get<Scan>(old_scan.node).columns) {
    const Type type = old_scan.types[outputs.size()];
    const ColumnDefinition& column = table.columns[place];
    if (column.hidden && type == TypeId::kInt64) {
      outputs.push_back(MakeConstant(Value::Of(TypeId::kInt64, int64_t{0})));
    } else {
      outputs.push_back(column.type == type ? MakeColumn(place, type) : MakeNull(type));
    }
  }
  return MakeProject(MakeScan(table), std::move(outputs));
}

// A view must be younger than what it reads, so each takes a new id too.
void MoveViews(std::span<const RelationPtr> oldest_first, RelationId old_table,
               const Relation& table, const StatementContext& context) {
  std::map<RelationId, RelationId> new_ids = {{old_table, table.id}};
  const auto follow = [&new_ids](RelationId& id) {
    if (const auto found = new_ids.find(id); found != new_ids.end()) id = found->second;
  };
  const auto redirect = [&](Plan& node) {
    const auto* scan = std::get_if<Scan>(&node.node);
    if (scan != nullptr && scan->relation == old_table) node = ScanInstead(node, table);
  };
  for (const RelationPtr& old_view : oldest_first) {
    Relation view = *old_view;
    view.id = new_ids[old_view->id] = context.services.coordinator.NewRelationId();
    view.redefined = {};
    for (RelationId& input : view.depends_on) follow(input);
    for (Mention& mention : view.mentions) follow(mention.relation);
    if (view.plan) ForEachNode(*view.plan, redirect);
    context.transaction.Add(std::make_shared<const Relation>(std::move(view)));
  }
}

// The new rows, but for new row ids, values of sequences and generated columns.
Plan ConvertedRows(const BoundAlter& alter, const Relation& after) {
  Plan scan = MakeScan(*alter.before);
  std::vector<Expr> values = ColumnsOf(scan);
  const auto added = std::span(after.layout.added).last(after.columns.size() - values.size());
  values.insert(values.end(), added.begin(), added.end());
  for (const auto& [column, value] : alter.retyped_columns) {
    if (value) values[column] = *value;
  }
  for (const auto& [column, value] : alter.filled_columns) {
    if (value) values[column] = *value;
  }
  for (uint32_t place = 0; place < values.size(); ++place) {
    const ColumnDefinition& column = after.columns[place];
    if (column.hidden && place != after.layout.key.front()) values[place] = MakeNull(column.type);
  }
  return MakeProject(std::move(scan), std::move(values));
}

void CheckKeysAreNew(const Relation& table, const Batch& rows, KeyIndex& seen) {
  const RowKeys keys = TableKeysOf(table, rows);
  const size_t first_number = seen.size();
  const std::vector<uint32_t> numbers = seen.Insert(keys.keys, keys.sources);
  for (size_t row = 0; row < numbers.size(); ++row) {
    if (numbers[row] == first_number + row) continue;
    throw SqlError(SqlState::kUniqueViolation,
                   fmt::format("could not create unique index \"{}\"", table.key_name))
        .WithDetail(fmt::format("Key {} is duplicated.",
                                DescribeKey(table, table, keys.values.columns, row)))
        .About({.schema = table.schema, .table = table.name, .constraint = table.key_name});
  }
}

void CopyRows(BatchStream& converted, const Relation& table, const BoundAlter& alter,
              const StatementContext& context) {
  std::vector<uint32_t> drawn;
  for (const auto& [column, value] : alter.filled_columns) {
    if (!value) drawn.push_back(column);
  }
  const bool needs_row_ids = HasPrimaryKey(*alter.before) && !HasPrimaryKey(table);
  const RelationPtr rules = WithValidatedChecks(table);
  SegmentBuilder segments(table.layout);
  KeyIndex seen;
  while (const std::optional<Batch> batch = converted.Next()) {
    if (batch->empty()) continue;
    Batch rows = TableColumns(table, *batch, 0);
    if (needs_row_ids) rows.columns[table.layout.key.front()] = NewRowIds(rows.size(), context);
    CompleteUpdated(table, drawn, rows, context);
    CheckExistingRows(*rules, rows, context);
    if (HasPrimaryKey(table)) CheckKeysAreNew(table, rows, seen);
    segments.Add(std::move(rows));
    context.transaction.Reserve(segments.bytes() + seen.bytes());
  }
  context.transaction.AddWrites(table, segments.Finish());
}

}  // namespace

RelationPtr RewriteTable(const BoundAlter& alter, Relation after, const StatementContext& context) {
  Transaction& transaction = context.transaction;
  const RelationId old_id = alter.before->id;
  CheckDependentsAreKnown(*alter.before, context);
  std::vector<RelationPtr> views = transaction.catalog()->Dependents(old_id);
  std::ranges::reverse(views);
  for (const RelationPtr& view : views) CheckCanMove(*view, alter);

  // As in PostgreSQL, rows that were committed since the transaction's snapshot are kept too.
  const Plan plan = ConvertedRows(alter, after);
  const auto converted = OpenRows(plan, context.AtNewest());
  for (auto view = views.rbegin(); view != views.rend(); ++view) transaction.Remove((*view)->id);
  transaction.Remove(old_id);

  after.id = context.services.coordinator.NewRelationId();
  after.layout.added.clear();
  UpdateDependencies(after, *transaction.catalog());
  CarryConstraintComments(*alter.before, after);
  transaction.Add(std::make_shared<const Relation>(after));
  transaction.locks().OwnTable(after.id, context.cancel);
  RelationPtr table = transaction.catalog()->Find(after.id);
  MoveViews(views, old_id, *table, context);
  CopyRows(*converted, *table, alter, context.AfterDdl());
  return table;
}

}  // namespace freshet
