// The rows of the relations in schema freshet, whose columns sql/catalog/catalog.h lists.
#pragma once

#include <memory>

#include "server/coordinator/snapshot.h"
#include "sql/plan/plan.h"
#include "sql/types/batch.h"

namespace freshet {

std::string_view StateName(JobState state);

std::unique_ptr<BatchStream> OpenFreshetRelation(const Scan& scan, SnapshotPtr snapshot);

}  // namespace freshet
