// `freshet sql`: runs scripts on a server, or what a user types.
#pragma once

#include "server/cli/sql_options.h"
#include "server/cli/stop_signals.h"

namespace freshet {

// Gives the exit status. Throws if a script cannot be read or the server cannot be reached.
int RunSql(const SqlCommand& command, const StopSignals& signals);

}  // namespace freshet
