// A sink that appends Parquet files to a Delta Lake table.
//
// A transaction writes files under new names, and then takes the log's next version, only if nobody
// has, with a commit that names them and holds the position in a txn action. Each try is made on a
// table whose position was seen to be unchanged. So if a dead writer's commit is still on its way,
// it and ours contend for one version, and no change is added twice.
#pragma once

#include <cstddef>
#include <memory>

#include "server/connectors/sink.h"
#include "server/files/file_access.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

// `access` and `budget` outlive it.
std::unique_ptr<SinkTarget> MakeLakeSink(const Relation& sink, const FileAccess& access,
                                         MemoryBudget& budget, size_t max_backlog_bytes);

}  // namespace freshet
