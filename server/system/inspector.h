// Answers the catalog functions of one statement.
#pragma once

#include <memory>

#include "server/coordinator/snapshot.h"
#include "sql/functions/catalog_inspector.h"

namespace freshet {

// `catalog` has the session's viewpoint and its transaction's own DDL; sizes are `snapshot`'s.
std::shared_ptr<CatalogInspector> MakeInspector(CatalogPtr catalog, SnapshotPtr snapshot);

}  // namespace freshet
