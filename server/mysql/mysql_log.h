// Follows the binlog: finds its transactions, and gives each table what concerns it.
#pragma once

#include <memory>

#include "server/capture/captured_database.h"
#include "server/mysql/definition_history.h"
#include "server/mysql/source_settings.h"

namespace freshet::mysql {

// `settings`, `history` and `cancel` outlive the result.
std::unique_ptr<UpstreamLog> FollowBinlog(const SourceSettings& settings, LogPlace from,
                                          DefinitionHistory& history, const CancelToken& cancel);

}  // namespace freshet::mysql
