// The rows of the relations in schema freshet, whose columns sql/catalog/catalog.h lists.
#pragma once

#include <memory>

#include "server/coordinator/snapshot.h"
#include "sql/plan/plan.h"
#include "sql/types/batch.h"

namespace freshet {

std::string_view StateName(JobState state);

// Gives the rows that the role of the catalog's viewpoint may see.
std::unique_ptr<BatchStream> OpenFreshetRelation(const Scan& scan, SnapshotPtr snapshot,
                                                 CatalogPtr catalog);

}  // namespace freshet
