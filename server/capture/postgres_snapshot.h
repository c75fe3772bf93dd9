// Reads PostgreSQL tables with COPY, as they stood at the start of a temporary replication slot.
#pragma once

#include <memory>
#include <span>

#include "server/capture/captured_database.h"
#include "server/capture/postgres_source.h"

namespace freshet {

// Waits for the transactions that are writing upstream to end.
std::unique_ptr<UpstreamSnapshot> OpenPostgresSnapshot(const PostgresSource& source,
                                                       std::span<const RelationPtr> tables,
                                                       const CancelToken& cancel);

}  // namespace freshet
