// The connector 'mysql-cdc'.
#pragma once

#include <memory>

#include "server/capture/captured_database.h"

namespace freshet {

// `relation` is a source or one of its tables. Checks its options, and does not connect.
std::shared_ptr<CapturedDatabase> MakeMysqlDatabase(const Relation& relation);

}  // namespace freshet
