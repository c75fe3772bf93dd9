// `freshet demo`: a server that follows a small shop's orders, with nothing else to install.
#pragma once

#include "server/cli/command_line.h"
#include "server/cli/stop_signals.h"

namespace freshet {

// Returns when its time is up or a signal comes.
void RunDemo(const DemoCommand& command, const StopSignals& signals);

}  // namespace freshet
