// The definitions of the relations in pg_catalog and information_schema. server/system has their
// rows. A column whose type Freshet lacks (pg_lsn, anyarray) is text.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "sql/catalog/relation.h"

namespace freshet {

// The OIDs of the catalogs that other catalogs' rows point to.
inline constexpr uint32_t kPgTypeOid = 1247;
inline constexpr uint32_t kPgClassOid = 1259;
inline constexpr uint32_t kPgAuthIdOid = 1260;
inline constexpr uint32_t kPgDatabaseOid = 1262;
inline constexpr uint32_t kPgAttrDefOid = 2604;
inline constexpr uint32_t kPgConstraintOid = 2606;
inline constexpr uint32_t kPgNamespaceOid = 2615;
inline constexpr uint32_t kPgRewriteOid = 2618;

std::span<const RelationPtr> PostgresCatalogs();  // Built once.

// Whether PostgreSQL has this kSystem relation as a table. The others appear as views.
bool IsCatalogTable(const Relation& relation);

struct CatalogOutline {
  std::string_view name;
  uint32_t oid;
  uint32_t row_type;
  uint32_t array_type;
  std::string_view columns;  // "name:type", with "!" for NOT NULL, and spaces between.
};

std::span<const CatalogOutline> PgCatalogTables();
std::span<const CatalogOutline> PgCatalogViews();
std::span<const CatalogOutline> InformationSchemaViews();

}  // namespace freshet
