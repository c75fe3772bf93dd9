#include "server/ddl/set_schema.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "server/statement/table_locks.h"
#include "sql/catalog/acl.h"
#include "sql/catalog/dependencies.h"

namespace freshet {
namespace {

std::vector<RelationPtr> PartsOf(const Relation& relation, const Catalog& catalog) {
  std::vector<RelationPtr> parts = catalog.IndexesOf(relation.id);
  for (const auto& [id, other] : catalog.relations()) {
    if (other->kind == RelationKind::kSequence && other->sequence.table == relation.id)
      parts.push_back(other);
  }
  return parts;
}

// In PostgreSQL a primary key is an index too, which goes by the name of the constraint.
void CheckNameIsFree(const std::string& name, const Relation& schema, const Catalog& catalog) {
  const auto has_key_so_named = [&](const auto& entry) {
    const Relation& table = *entry.second;
    return table.key_name == name && table.schema == schema.name && catalog.Shows(table);
  };
  if (catalog.Find(schema.name, name) == nullptr &&
      std::ranges::none_of(catalog.relations(), has_key_so_named))
    return;
  throw SqlError(SqlState::kDuplicateTable,
                 fmt::format(R"(relation "{}" already exists in schema "{}")", name, schema.name));
}

void Move(const RelationPtr& relation, const Relation& schema, const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  CheckNameIsFree(relation->name, schema, catalog);
  if (HasPrimaryKey(*relation)) CheckNameIsFree(relation->key_name, schema, catalog);
  const auto moved = std::make_shared<Relation>(*relation);
  moved->schema = schema.name;
  std::ranges::replace(moved->depends_on, SchemaOf(*relation, catalog)->id, schema.id);
  std::ranges::sort(moved->depends_on);
  context.transaction.Replace(relation, moved);
}

}  // namespace

bool MoveToSchema(const RelationPtr& relation, const std::string& schema,
                  const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const RelationPtr target = catalog.Find("", schema);
  if (!LockForWriting(*target, context)) return false;
  CheckDependentsAreKnown(*relation, context);
  const std::vector<RelationPtr> parts = PartsOf(*relation, catalog);
  bool is_current = true;
  for (const RelationPtr& part : parts) is_current &= LockExclusively(*part, context);
  if (!is_current) return false;

  Move(relation, *target, context);
  for (const RelationPtr& part : parts) Move(part, *target, context);
  return true;
}

}  // namespace freshet
