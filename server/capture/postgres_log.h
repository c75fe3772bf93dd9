// Follows a source's replication slot. A transaction's place is where its commit record starts.
#pragma once

#include <memory>

#include "server/capture/captured_database.h"
#include "server/capture/postgres_source.h"

namespace freshet {

// Throws 55000 if the slot can no longer give everything from `from` on.
std::unique_ptr<UpstreamLog> OpenPostgresLog(const PostgresSource& source, LogPlace from,
                                             const CancelToken& cancel);

}  // namespace freshet
