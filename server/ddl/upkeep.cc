#include "server/ddl/upkeep.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/ddl/job_control.h"
#include "sql/binder/lookup.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

using Kind = ast::Upkeep::Kind;

void CheckColumns(const Relation& relation, std::span<const ast::Name> names) {
  for (const ast::Name& name : names) {
    const auto is_named = [&](const ColumnDefinition& column) {
      return !column.hidden && column.name == name.text;
    };
    if (std::ranges::any_of(relation.columns, is_named)) continue;
    throw SqlError(
        SqlState::kUndefinedColumn,
        fmt::format("column \"{}\" of relation \"{}\" does not exist", name.text, relation.name));
  }
}

void CheckSubjects(const ast::Upkeep& upkeep, const StatementContext& context) {
  for (const ast::Upkeep::Subject& subject : upkeep.subjects) {
    const RelationPtr relation = ResolveRelation(subject.name, *context.view.catalog);
    CheckColumns(*relation, subject.columns);
    if (relation->kind != RelationKind::kView) continue;
    context.output.Warn(
        SqlError(SqlState::kWarning,
                 fmt::format("skipping \"{}\" --- cannot {} non-tables or special system tables",
                             relation->name, upkeep.kind == Kind::kVacuum ? "vacuum" : "analyze")));
  }
}

void Refresh(const ast::QualifiedName& name, const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const RelationPtr view = ResolveRelation(name, catalog);
  if (view->kind != RelationKind::kMaterializedView) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("\"{}\" is not a materialized view", view->name));
  }
  RequireOwnership(catalog, *view);
  FlushJobs(context);
  const auto is_written = [&](RelationId input) { return context.transaction.has_written(input); };
  if (std::ranges::none_of(WithInputs({view->id}, catalog), is_written)) return;
  context.output.Warn(SqlError(
      SqlState::kWarning,
      fmt::format("materialized view \"{}\" takes this transaction's writes only at its commit",
                  view->name)));
}

}  // namespace

StatementResult RunUpkeep(const ast::Upkeep& upkeep, const StatementContext& context) {
  if (upkeep.kind == Kind::kCheckpoint) return {.tag = "CHECKPOINT"};
  if (upkeep.kind == Kind::kRefresh) {
    Refresh(upkeep.subjects.front().name, context);
    return {.tag = "REFRESH MATERIALIZED VIEW"};
  }
  CheckSubjects(upkeep, context);
  return {.tag = upkeep.kind == Kind::kVacuum ? "VACUUM" : "ANALYZE"};
}

}  // namespace freshet
