#include "sql/binder/lookup.h"

#include <fmt/core.h>

#include <algorithm>

#include "sql/binder/database_names.h"
#include "sql/binder/nearest_name.h"
#include "sql/catalog/flink_tables.h"
#include "sql/catalog/ksql_types.h"
#include "sql/catalog/privileges.h"
#include "sql/catalog/references.h"
#include "sql/catalog/temporary.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

bool HasRows(const Relation& relation) {
  return relation.kind != RelationKind::kIndex && relation.kind != RelationKind::kType &&
         relation.kind != RelationKind::kSchema && !IsSecretOrConnection(relation.kind);
}

RelationPtr FindIn(std::string_view schema, std::string_view name, const Catalog& catalog) {
  RelationPtr found = catalog.Find(schema, name);
  return found != nullptr && BelongsToAnotherSession(*found, catalog) ? nullptr : found;
}

}  // namespace

std::string Spelling(const ast::QualifiedName& name) {
  return name.schema.empty() ? name.name : fmt::format("{}.{}", name.schema, name.name);
}

bool SchemaExists(const ast::QualifiedName& name, const Catalog& catalog) {
  CheckDatabase(name, catalog);
  return name.schema.empty() || catalog.HasSchema(name.schema);
}

void CheckSchemaExists(const ast::QualifiedName& name, const Catalog& catalog) {
  if (SchemaExists(name, catalog)) return;
  throw SqlError(SqlState::kInvalidSchemaName,
                 fmt::format("schema \"{}\" does not exist", name.schema))
      .At(name.position);
}

bool IsSystemSchema(std::string_view schema) {
  return schema == "freshet" || schema == "pg_catalog" || schema == "information_schema";
}

bool MayBeBuiltIn(const ast::QualifiedName& name) {
  return name.schema.empty() || name.schema == "pg_catalog";
}

RelationPtr FindRelation(const ast::QualifiedName& name, const Catalog& catalog) {
  CheckDatabase(name, catalog);
  if (!name.schema.empty()) {
    if (const RelationPtr schema = catalog.Find("", name.schema))
      RequirePrivilege(catalog, *schema, privilege::kUsage);
    return FindIn(name.schema, name.name, catalog);
  }
  if (std::ranges::count(catalog.search_path(), kTemporarySchema) == 0) {
    if (RelationPtr relation = FindIn(kTemporarySchema, name.name, catalog)) return relation;
  }
  if (std::ranges::count(catalog.search_path(), "pg_catalog") == 0) {
    if (RelationPtr relation = catalog.Find("pg_catalog", name.name)) return relation;
  }
  for (const std::string& schema : catalog.search_path()) {
    if (RelationPtr relation = FindIn(schema, name.name, catalog)) return relation;
  }
  return nullptr;
}

std::optional<Type> FindDeclaredType(const ast::QualifiedName& name, const Catalog& catalog) {
  const RelationPtr found = FindRelation(name, catalog);
  if (found == nullptr || found->kind != RelationKind::kType || IsKsqlType(*found))
    return std::nullopt;
  return found->type;
}

std::optional<std::string> CurrentSchema(const Catalog& catalog) {
  for (const std::string& schema : catalog.search_path()) {
    if (schema == kTemporarySchema) return catalog.viewpoint().temporary_schema;
    if (catalog.HasSchema(schema)) return schema;
  }
  return std::nullopt;
}

RelationPtr ResolveRelation(const ast::QualifiedName& name, const Catalog& catalog) {
  RelationPtr found = FindRelation(name, catalog);
  if (found != nullptr && HasRows(*found)) return found;
  if (found != nullptr && IsSecretOrConnection(found->kind)) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("\"{}\" is a {}", name.name, KindName(found->kind)))
        .At(name.position);
  }
  if (found != nullptr && found->type.id != TypeId::kEnum) {
    const bool is_index = found->kind == RelationKind::kIndex;
    throw SqlError(
        SqlState::kWrongObjectType,
        fmt::format("\"{}\" is {}", name.name, is_index ? "an index" : "a composite type"))
        .At(name.position);
  }
  if (found == nullptr && IsTemporarySchema(name.schema) && catalog.Find(name.schema, name.name)) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "cannot access temporary tables of other sessions")
        .At(name.position);
  }
  NearestName nearest(name.name);
  for (const auto& [id, relation] : catalog.relations()) {
    if (BelongsToAnotherSession(*relation, catalog) || IsPartOfJob(*relation)) continue;
    if (!HasRows(*relation) || relation->schema.empty() || !catalog.Shows(*relation)) continue;
    const bool is_on_path = FindRelation({.name = relation->name}, catalog) == relation;
    nearest.Consider(relation->name,
                     Spelling({is_on_path ? "" : relation->schema, relation->name}));
  }
  throw SqlError(SqlState::kUndefinedTable,
                 fmt::format("relation \"{}\" does not exist", Spelling(name)))
      .WithHint(nearest.Hint("relation"))
      .At(name.position);
}

}  // namespace freshet
