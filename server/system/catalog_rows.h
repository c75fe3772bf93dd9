// The rows of pg_catalog and information_schema that follow from a catalog alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sql/catalog/catalog.h"
#include "sql/types/batch.h"

namespace freshet {

// Tools ask many questions of an unchanged catalog, so all sessions share the latest answers.
inline constexpr size_t kMaxCachedCatalogBytes = size_t{16} << 20;
inline constexpr size_t kMaxCachedCatalogScans = 256;

// The given columns of `relation`, as the viewpoint of `catalog` sees them. A relation about what
// Freshet does not have has no rows. May be called on any thread.
std::vector<Batch> ReadCatalogRows(const Relation& relation, std::span<const uint32_t> columns,
                                   const Catalog& catalog);

}  // namespace freshet
