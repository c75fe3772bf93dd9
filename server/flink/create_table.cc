#include "server/flink/create_table.h"

#include <fmt/core.h>

#include <utility>

#include "server/ddl/ddl.h"
#include "server/flink/binding.h"
#include "server/flink/jobs.h"
#include "server/flink/table_definition.h"
#include "server/statement/table_locks.h"
#include "server/statement/temporary_relations.h"
#include "sql/binder/bind_ddl.h"
#include "sql/binder/bind_query.h"
#include "sql/binder/lookup.h"
#include "sql/catalog/acl.h"
#include "sql/catalog/flink_tables.h"
#include "sql/catalog/temporary.h"

namespace freshet {
namespace {

// Null if there is none of the lifetime that the statement names.
RelationPtr FindDroppedObject(const ast::FlinkDrop& drop, const Catalog& catalog) {
  ast::QualifiedName name = drop.name;
  if (drop.is_temporary) name.schema = kTemporarySchema;
  RelationPtr found = FindRelation(name, catalog);
  if (found == nullptr || !found->temporary || IsTemporarySchema(name.schema)) return found;
  throw SqlError(SqlState::kWrongObjectType, fmt::format("\"{}\" is temporary", name.name))
      .WithHint(fmt::format("Use DROP TEMPORARY {}.", drop.is_view ? "VIEW" : "TABLE"))
      .At(name.position);
}

}  // namespace

std::optional<StatementResult> CreateFlinkTable(const ast::FlinkCreateTable& create,
                                                const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  BindContext binding = FlinkBinding(catalog);
  std::optional<BoundQuery> query;
  if (create.query) query = BindQuery(*create.query, binding);
  BoundCreate bound{DefineFlinkTable(create, query ? &*query : nullptr, binding, context),
                    create.if_not_exists};
  const Relation& table = bound.relation;
  AssignOwner(bound.relation, catalog.viewpoint().role, catalog);
  Authorize(bound, binding);
  if (!ProvideTemporarySchema(table, context) || !LockForDefining(table, context) ||
      (query && !LockStoredInputs(query->plan, context)))
    return std::nullopt;
  CreateRelation(bound, context);
  if (!create.query || !query) return StatementResult{.tag = "CREATE TABLE"};

  JobInsert insert{.table = {table.schema, table.name, create.name.position},
                   .query = &*create.query,
                   .query_text = create.query_text};
  for (const std::string& name : query->column_names) insert.columns.push_back({name});
  if (!StartFlinkJob({&insert, 1}, context.AfterDdl())) throw SerializationFailure();
  return StatementResult{.tag = "CREATE TABLE AS"};
}

std::optional<StatementResult> DropFlinkObject(const ast::FlinkDrop& drop,
                                               const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  BoundDrop bound{.kind = drop.is_view ? RelationKind::kView : RelationKind::kTable};
  if (const RelationPtr found = FindDroppedObject(drop, catalog)) {
    RefuseIfSystem(*found);
    if ((IsFlinkTable(*found) ? RelationKind::kTable : found->kind) != bound.kind)
      throw WrongKind(*found, bound.kind).At(drop.name.position);
    bound.relations = {found};
    Authorize(bound, FlinkBinding(catalog));
    if (!LockForDropping(*found, context)) return std::nullopt;
  } else if (drop.if_exists) {
    bound.skipped = {drop.name.name};
  } else {
    throw SqlError(SqlState::kUndefinedTable,
                   fmt::format("{}{} \"{}\" does not exist", drop.is_temporary ? "temporary " : "",
                               KindName(bound.kind), drop.name.name))
        .At(drop.name.position);
  }
  DropRelations(bound, context);
  return StatementResult{.tag = drop.is_view ? "DROP VIEW" : "DROP TABLE"};
}

}  // namespace freshet
