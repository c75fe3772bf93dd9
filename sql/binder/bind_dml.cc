#include "sql/binder/bind_dml.h"

#include <algorithm>
#include <utility>

#include "sql/binder/bind_ddl.h"
#include "sql/binder/bind_feed.h"
#include "sql/binder/bind_foreign_key.h"
#include "sql/binder/bind_from.h"
#include "sql/binder/bind_watermark.h"
#include "sql/binder/lookup.h"
#include "sql/binder/plan_subqueries.h"
#include "sql/binder/write_target.h"
#include "sql/catalog/late_rows.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

// The table's columns and then those of FROM or USING, for an UPDATE or a DELETE.
template <typename Statement>
BoundFrom MatchRows(const Relation& table, const Statement& statement, BindContext& context) {
  BoundFrom from{MakeScan(table), ScopeOfTarget(table, statement.target)};
  if (!statement.from.empty()) {
    BoundFrom others = BindFrom(statement.from, context);
    from.scope.Append(std::move(others.scope));
    from.plan = MakeJoin(std::move(from.plan), std::move(others.plan));
  }
  BindWhere(statement.where, from, context);
  return from;
}

// Gives `values`, and after them the columns of FROM or USING if RETURNING may want those.
Plan ProjectMatches(Plan matches, std::vector<Expr> values, const Relation& table, bool returns,
                    BindContext& context) {
  for (auto column = static_cast<uint32_t>(table.columns.size());
       returns && column < Width(matches); ++column)
    values.push_back(ColumnOf(matches, column));
  return PlanProject(std::move(matches), std::move(values), context);
}

RelationPtr ResolveDeletedFrom(const ast::Delete& deletion, const Catalog& catalog) {
  const ast::QualifiedName& name = deletion.target.table;
  RelationPtr relation = ResolveRelation(name, catalog);
  if (relation->id != kLateRowsRelation) return ResolveTable(name, catalog);
  if (!deletion.from.empty()) throw NotSupported("DELETE ... USING on late rows", name.position);
  return relation;
}

}  // namespace

BoundUpdate BindUpdate(const ast::Update& update, BindContext& context) {
  BoundUpdate bound{.table = ResolveTable(update.target.table, context.catalog),
                    .is_joined = !update.from.empty()};
  const Relation& table = *bound.table;
  RefuseIfAppendOnly(table, "update");
  BoundFrom from;
  std::vector<Type> types;
  bound.plan = BindUnder(update.with, context, [&] {
    from = MatchRows(table, update, context);
    types = from.plan.types;
    auto [values, drawn] =
        BindAssignments(update.assignments, table, {context, from.scope, "UPDATE"});
    bound.drawn = std::move(drawn);
    return ProjectMatches(std::move(from.plan), std::move(values), table, !update.returning.empty(),
                          context);
  });
  bound.returning = BindReturning(update.returning, update.with, from.scope, types, context);
  return bound;
}

BoundDelete BindDelete(const ast::Delete& deletion, BindContext& context) {
  BoundDelete bound{.table = ResolveDeletedFrom(deletion, context.catalog),
                    .is_joined = !deletion.from.empty()};
  const Relation& table = *bound.table;
  RefuseIfAppendOnly(table, "delete from");
  BoundFrom from;
  std::vector<Type> types;
  bound.plan = BindUnder(deletion.with, context, [&] {
    from = MatchRows(table, deletion, context);
    types = from.plan.types;
    if (!bound.is_joined) return std::move(from.plan);
    return ProjectMatches(std::move(from.plan), ColumnsOf(MakeScan(table)), table,
                          !deletion.returning.empty(), context);
  });
  bound.returning = BindReturning(deletion.returning, deletion.with, from.scope, types, context);
  return bound;
}

BoundTruncate BindTruncate(const ast::Truncate& truncate, const Catalog& catalog) {
  BoundTruncate bound{.restart_identity = truncate.restart_identity};
  for (const ast::QualifiedName& name : truncate.tables) {
    CheckSchemaExists(name, catalog);
    RelationPtr table = ResolveRelationOfKind(name, ast::ObjectKind::kTable, catalog);
    RefuseIfFed(*table, "truncate");
    if (std::ranges::count(bound.tables, table) == 0) bound.tables.push_back(std::move(table));
  }
  AddReferrers(bound, truncate.cascade, catalog);
  for (const RelationPtr& table : bound.tables) RefuseIfAppendOnly(*table, "truncate");
  return bound;
}

}  // namespace freshet
