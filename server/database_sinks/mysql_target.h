// A table of MySQL or MariaDB as a sink's target.
#pragma once

#include <memory>

#include "server/database_sinks/table_settings.h"
#include "server/database_sinks/target_table.h"
#include "sql/types/cancel_token.h"

namespace freshet {

// Both arguments outlive the result.
std::unique_ptr<TargetTable> ConnectToMysqlTable(const TableSettings& settings,
                                                 const CancelToken& cancel);

}  // namespace freshet
