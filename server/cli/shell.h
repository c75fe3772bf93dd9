// `freshet sql` at a terminal: runs statements as they are typed.
#pragma once

#include "server/cli/sql_options.h"
#include "server/cli/stop_signals.h"

namespace freshet {

// Gives the exit status. Throws if the server cannot be reached.
int RunShell(const SqlCommand& command, const StopSignals& signals);

}  // namespace freshet
