// Reads tables in one InnoDB snapshot whose place in the binlog is known exactly.
#pragma once

#include <memory>
#include <span>

#include "server/capture/captured_database.h"
#include "server/mysql/definition_history.h"
#include "server/mysql/source_settings.h"

namespace freshet::mysql {

// Throws 42501 if the user may not take the lock that a snapshot of the table needs.
void CheckMayLock(Connection& connection, const TableName& table);

// Starts each table's history anew. `settings` and `cancel` outlive the result.
std::unique_ptr<UpstreamSnapshot> TakeSnapshot(const SourceSettings& settings,
                                               std::span<const RelationPtr> tables,
                                               DefinitionHistory& history,
                                               const CancelToken& cancel);

}  // namespace freshet::mysql
