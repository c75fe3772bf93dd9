// The program's subcommands and flags.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <variant>

#include "server/cli/server_options.h"
#include "server/cli/sql_options.h"

namespace freshet {

struct ServeCommand {
  ServerOptions server;
};

struct DemoCommand {
  ServerOptions server;                          // Without a directory, it uses a temporary one.
  std::optional<std::chrono::seconds> duration;  // Without one, it runs until it is stopped.
};

// --help or --version.
struct PrintCommand {
  std::string text;
};

using Command = std::variant<ServeCommand, DemoCommand, SqlCommand, PrintCommand>;

// Reads FRESHET_<FLAG> from the environment for a flag that is not given. Throws on a mistake.
Command ParseCommandLine(int argc, const char* const* argv);

}  // namespace freshet
