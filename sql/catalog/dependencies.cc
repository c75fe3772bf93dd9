#include "sql/catalog/dependencies.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sql/catalog/acl.h"
#include "sql/catalog/deparse.h"
#include "sql/catalog/references.h"
#include "sql/catalog/temporary.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

using Ids = std::set<RelationId>;

// A relation may come to name a newer one only of an earlier stage, as a connection does a secret.
int StageOf(RelationKind kind) {
  if (kind == RelationKind::kSchema || kind == RelationKind::kType) return 0;
  if (kind == RelationKind::kSecret) return 1;
  return kind == RelationKind::kConnection ? 2 : 3;
}

// The OID of a declared type is the id of its definition.
void AddTypes(Type type, Ids& ids) {
  if (type.details == nullptr) return;
  if (const uint32_t oid = DeclarationOf(type).oid; oid != 0) {
    ids.insert(RelationId{oid});
  } else if (type.id == TypeId::kArray) {
    AddTypes(ElementType(type), ids);
  } else if (type.id == TypeId::kMap) {
    AddTypes(MapKeyType(type), ids);
    AddTypes(MapValueType(type), ids);
  } else if (type.id == TypeId::kRecord) {
    for (const RecordField& field : RecordFields(type)) AddTypes(field.type, ids);
  }
}

// The type of a column that is read is for that column's own relation to depend on.
void AddTypes(const Expr& expr, Ids& ids) {
  if (!std::holds_alternative<ColumnRef>(expr.node)) AddTypes(expr.type, ids);
  for (const Expr& arg : expr.args) AddTypes(arg, ids);
}

Ids TypesUsed(const Relation& relation) {
  Ids ids;
  for (const ColumnDefinition& column : relation.columns) {
    if (column.hidden) continue;
    AddTypes(column.type, ids);
    if (column.default_value) AddTypes(*column.default_value, ids);
    if (column.generated) AddTypes(*column.generated, ids);
  }
  for (const CheckConstraint& check : relation.checks) AddTypes(check.condition, ids);
  if (relation.timing.watermark) AddTypes(relation.timing.watermark->value, ids);
  if (relation.plan) {
    ForEachNode(*relation.plan, [&ids](const Plan& node) {
      for (const Expr* expr : ExpressionsOf(node)) AddTypes(*expr, ids);
    });
  }
  return ids;
}

std::pair<int, RelationId> PlaceInOrder(const Relation& relation) {
  return {StageOf(relation.kind), std::max(relation.id, relation.redefined)};
}

}  // namespace

bool DependencyOrder::operator()(const RelationPtr& left, const RelationPtr& right) const {
  return PlaceInOrder(*left) < PlaceInOrder(*right);
}

void UpdateDependencies(Relation& relation, const Catalog& catalog) {
  Ids ids = TypesUsed(relation);
  std::erase_if(ids, [&](RelationId id) { return catalog.Find(id) == nullptr; });
  if (const RelationPtr schema = SchemaOf(relation, catalog)) ids.insert(schema->id);
  for (const RelationId id : relation.depends_on) {
    const RelationPtr input = catalog.Find(id);
    if (input == nullptr || input->kind != RelationKind::kType) ids.insert(id);
  }
  relation.depends_on.assign(ids.begin(), ids.end());
  if (IsTemporarySchema(relation.schema)) relation.temporary = true;
}

std::set<RelationId> WithInputs(std::set<RelationId> relations, const Catalog& catalog) {
  std::vector<RelationId> unvisited(relations.begin(), relations.end());
  while (!unvisited.empty()) {
    const RelationPtr relation = catalog.Find(unvisited.back());
    unvisited.pop_back();
    if (relation == nullptr || !relation->plan) continue;
    for (const RelationId input : relation->depends_on) {
      if (relations.insert(input).second) unvisited.push_back(input);
    }
  }
  return relations;
}

RelationPtr DefinedBy(const CatalogChange& change) {
  if (const auto* added = std::get_if<AddRelation>(&change)) return added->relation;
  if (const auto* replaced = std::get_if<ReplaceRelation>(&change)) return replaced->after;
  return nullptr;
}

SqlError NameTaken(const Relation& relation, const Relation& holder) {
  const auto taken = [&](SqlState state, std::string_view what) {
    return SqlError(state, fmt::format("{} \"{}\" already exists", what, relation.name));
  };
  if (relation.kind == RelationKind::kSchema) return taken(SqlState::kDuplicateSchema, "schema");
  if (relation.kind == RelationKind::kRole) return taken(SqlState::kDuplicateObject, "role");
  if (relation.kind == RelationKind::kDatabase)
    return taken(SqlState::kDuplicateDatabase, "database");
  if (IsSecretOrConnection(holder.kind))
    return taken(SqlState::kDuplicateObject, KindName(holder.kind));
  // In PostgreSQL a composite type is a relation too, and an enum is not.
  const bool holder_is_enum = holder.kind == RelationKind::kType && holder.type.id == TypeId::kEnum;
  if (relation.kind == RelationKind::kType || holder_is_enum)
    return taken(SqlState::kDuplicateObject, "type");
  return taken(SqlState::kDuplicateTable, "relation");
}

std::string Describe(const Relation& relation) {
  const bool is_qualified = !relation.schema.empty() && relation.schema != "public";
  const std::string qualifier = is_qualified ? QuoteName(relation.schema) + "." : "";
  return fmt::format("{} {}{}", KindName(relation.kind), qualifier, QuoteName(relation.name));
}

}  // namespace freshet
