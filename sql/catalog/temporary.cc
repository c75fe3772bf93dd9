#include "sql/catalog/temporary.h"

#include <fmt/core.h>

#include "sql/catalog/dependencies.h"
#include "sql/catalog/flink_tables.h"
#include "sql/catalog/sequences.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

// Neither a table nor its rows may go while rows that refer to them stay.
void CheckOutlives(const Relation& parent, const Relation& referrer) {
  if (parent.temporary != referrer.temporary) {
    throw SqlError(SqlState::kInvalidTableDefinition,
                   fmt::format("constraints on {0} tables may reference only {0} tables",
                               referrer.temporary ? "temporary" : "permanent"));
  }
  if (parent.on_commit > referrer.on_commit) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "unsupported ON COMMIT and foreign key combination");
  }
}

}  // namespace

std::string TemporarySchemaOf(int32_t process_id) {
  return fmt::format("{}_{}", kTemporarySchema, process_id);
}

bool IsTemporarySchema(std::string_view name) {
  return name == kTemporarySchema || name.starts_with("pg_temp_");
}

bool BelongsToAnotherSession(const Relation& relation, const Catalog& catalog) {
  const bool is_schema = relation.kind == RelationKind::kSchema;
  return relation.temporary &&
         (is_schema ? relation.name : relation.schema) != catalog.viewpoint().temporary_schema;
}

void CheckLifetime(const Relation& relation, const Catalog& catalog) {
  for (const ForeignKey& key : relation.foreign_keys) {
    if (const RelationPtr parent = catalog.Find(key.parent)) CheckOutlives(*parent, relation);
  }
  if (relation.temporary) return;
  for (const RelationId id : relation.depends_on) {
    const RelationPtr input = catalog.Find(id);
    if (input == nullptr || !input->temporary) continue;
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("{} must not use temporary {} \"{}\"", Describe(relation),
                               KindName(input->kind), input->name));
  }
}

void CheckStaysInPlace(const Relation& before, const Relation& after) {
  const bool moves = before.schema != after.schema ||
                     (before.kind == RelationKind::kSchema && before.name != after.name);
  if (moves && IsPartOfJob(before))
    throw SqlError(SqlState::kFeatureNotSupported, "cannot move what belongs to a job");
  if (!moves || !(before.temporary || IsTemporarySchema(after.schema))) return;
  throw SqlError(SqlState::kFeatureNotSupported,
                 "cannot move objects into or out of temporary schemas");
}

std::vector<CatalogChange> RemovalWithDependents(RelationId id, const Catalog& catalog) {
  std::vector<CatalogChange> changes;
  if (catalog.Find(id) == nullptr) return changes;
  const std::vector<RelationPtr> dependents = catalog.Dependents(id);
  changes.reserve(dependents.size() + 1);
  for (const RelationPtr& dependent : dependents)
    changes.emplace_back(RemoveRelation{dependent->id});
  changes.emplace_back(RemoveRelation{id});
  for (const RelationPtr& sequence : SequencesOwnedBy(id, catalog))
    changes.emplace_back(RemoveRelation{sequence->id});
  return changes;
}

}  // namespace freshet
