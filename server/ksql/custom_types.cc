#include "server/ksql/custom_types.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/ddl/ddl.h"
#include "server/ksql/objects.h"
#include "server/ksql/queries.h"
#include "server/statement/table_locks.h"
#include "sql/catalog/ksql_types.h"
#include "sql/catalog/privileges.h"
#include "sql/ksql/bind_expr.h"

namespace freshet {

std::optional<KsqlStatus> RunKsqlCreateType(const ast::KsqlCreateType& create,
                                            const std::string& text,
                                            const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const std::string& name = create.name.text;
  KsqlStatus status{"CREATE TYPE", fmt::format("type/{}/create", name)};
  if (const RelationPtr existing = FindKsqlType(name, catalog)) {
    if (!create.if_not_exists) {
      throw SqlError(SqlState::kDuplicateObject, fmt::format("type \"{}\" already exists", name))
          .At(create.name.position);
    }
    status.message =
        fmt::format("{} is already registered with type {}", name, KsqlTypeName(existing->type));
    return status;
  }
  Relation type = PlaceKsqlRelation(create.name, RelationKind::kType, catalog);
  StoreKsqlType({name, ResolveKsqlType(create.type, catalog)}, type);
  type.sql = text;
  if (!LockForDefining(type, context)) return std::nullopt;
  status.message = fmt::format("Registered custom type with name '{}' and SQL type {}", name,
                               KsqlTypeName(type.type));
  CreateRelation({std::move(type)}, context);
  return status;
}

std::optional<KsqlStatus> RunKsqlDropType(const ast::KsqlDropType& drop,
                                          const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const std::string& name = drop.name.text;
  KsqlStatus status{"DROP TYPE", fmt::format("type/{}/drop", name),
                    fmt::format("Dropped type '{}'", name)};
  if (const RelationPtr type = FindKsqlType(name, catalog)) {
    RequireOwnership(catalog, *type);
    if (!LockForDropping(*type, context)) return std::nullopt;
    DropRelations({RelationKind::kType, {type}}, context);
  } else if (drop.if_exists) {
    status.message = fmt::format("Type '{}' does not exist", name);
  } else {
    throw SqlError(SqlState::kUndefinedObject, fmt::format("type \"{}\" does not exist", name))
        .At(drop.name.position);
  }
  return status;
}

std::vector<RecordField> ListKsqlTypes(const Catalog& catalog) {
  std::vector<RecordField> types;
  for (const auto& [id, relation] : catalog.relations()) {
    if (IsKsqlType(*relation) && FindKsqlType(KsqlNameOfType(*relation), catalog) == relation)
      types.push_back({KsqlNameOfType(*relation), relation->type});
  }
  std::ranges::sort(types, {}, &RecordField::name);
  return types;
}

}  // namespace freshet
