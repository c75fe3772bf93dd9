// A captured PostgreSQL database, version 13 or later. Each generation of its source has a logical
// replication slot there, and a publication of the same name unless the user names one.
#pragma once

#include <memory>

#include "server/capture/captured_database.h"

namespace freshet {

// `relation` is the source or one of its tables, with its secrets opened.
std::shared_ptr<CapturedDatabase> MakePostgresDatabase(const Relation& relation);

}  // namespace freshet
