#include "sql/catalog/postgres_catalogs.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "storage/runtime/check.h"

namespace freshet {
namespace {

// PostgreSQL numbers its own tables below this, and its views from here.
constexpr RelationId kFirstCatalogView{12000};

Type TypeNamed(std::string_view name) {
  if (name.ends_with("[]")) return ArrayType(TypeNamed(name.substr(0, name.size() - 2)));
  if (name == "int2vector") return Int2VectorType();
  if (name == "oidvector") return OidVectorType();
  const std::optional<TypeId> type = TypeFromShortName(name);
  if (!type) FRESHET_FAIL("a catalog has a column of the unknown type {}", name);
  return *type;
}

ColumnDefinition ParseColumn(std::string_view text) {
  const bool not_null = text.ends_with('!');
  if (not_null) text.remove_suffix(1);
  const size_t colon = text.find(':');
  return {std::string(text.substr(0, colon)), TypeNamed(text.substr(colon + 1)), not_null};
}

RelationPtr Define(std::string_view schema, const CatalogOutline& outline) {
  Relation relation{.id = RelationId{outline.oid},
                    .kind = RelationKind::kSystem,
                    .schema = std::string(schema),
                    .name = std::string(outline.name),
                    .layout = {.arrangement = Arrangement::kSystem},
                    .database = kEveryDatabase};
  relation.oids = {.row_type = outline.row_type, .array_type = outline.array_type};
  for (std::string_view rest = outline.columns; !rest.empty();) {
    const size_t end = std::min(rest.find(' '), rest.size());
    relation.columns.push_back(ParseColumn(rest.substr(0, end)));
    relation.layout.types.push_back(relation.columns.back().type);
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return std::make_shared<const Relation>(std::move(relation));
}

std::vector<RelationPtr> DefineAll() {
  std::vector<RelationPtr> relations;
  const auto define = [&](std::string_view schema, std::span<const CatalogOutline> outlines) {
    for (const CatalogOutline& outline : outlines) relations.push_back(Define(schema, outline));
  };
  define("pg_catalog", PgCatalogTables());
  define("pg_catalog", PgCatalogViews());
  define("information_schema", InformationSchemaViews());
  return relations;
}

}  // namespace

std::span<const RelationPtr> PostgresCatalogs() {
  static const std::vector<RelationPtr> kRelations = DefineAll();
  return kRelations;
}

bool IsCatalogTable(const Relation& relation) {
  return relation.schema == "pg_catalog" && relation.id < kFirstCatalogView;
}

}  // namespace freshet
