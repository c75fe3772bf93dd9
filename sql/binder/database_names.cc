#include "sql/binder/database_names.h"

#include <fmt/core.h>

#include "sql/types/sql_error.h"

namespace freshet {
namespace {

bool IsCurrentDatabase(std::string_view name, const Catalog& catalog) {
  const RelationPtr database = catalog.FindDatabase(name);
  return database != nullptr && database->id == catalog.viewpoint().database;
}

SqlError CrossDatabase(std::string_view spelling, size_t position) {
  return SqlError(SqlState::kFeatureNotSupported,
                  fmt::format("cross-database references are not implemented: {}", spelling))
      .At(position);
}

}  // namespace

void CheckDatabase(const ast::QualifiedName& name, const Catalog& catalog) {
  if (name.database.empty() || IsCurrentDatabase(name.database, catalog)) return;
  throw CrossDatabase(fmt::format("\"{}.{}.{}\"", name.database, name.schema, name.name),
                      name.position);
}

void CheckDatabase(std::span<const std::string> qualifier, std::string_view column, size_t position,
                   const Catalog& catalog) {
  if (qualifier.size() < 3 || IsCurrentDatabase(qualifier[0], catalog)) return;
  throw CrossDatabase(fmt::format("{}.{}.{}.{}", qualifier[0], qualifier[1], qualifier[2], column),
                      position);
}

}  // namespace freshet
