// The program's entry: sets up the process, and runs one subcommand.

#include <fmt/core.h>
#include <mimalloc.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <variant>

#include "server/cli/command_line.h"
#include "server/cli/demo.h"
#include "server/cli/server.h"
#include "server/cli/sql_command.h"
#include "server/cli/stop_signals.h"

namespace freshet {
namespace {

constexpr size_t kTightMemoryBytes = size_t{1} << 30;

// Longer than the usual time between a sink's transactions, each of which frees its buffers.
constexpr long kKeepFreedPagesMillis = 500;

// mimalloc keeps some tens of megabytes of freed pages for reuse, which saves page faults. A tight
// budget has no room for them, nor for huge pages, which make a large hash table's misses cheaper.
void FitAllocatorTo(size_t memory_bytes) {
  if (memory_bytes >= kTightMemoryBytes) {
    mi_option_enable(mi_option_large_os_pages);
    mi_option_set(mi_option_decommit_delay, kKeepFreedPagesMillis);
    return;
  }
  mi_option_set(mi_option_decommit_delay, 0);
  mi_option_set(mi_option_segment_decommit_delay, 0);
}

int Run(const PrintCommand& command, const StopSignals& /*signals*/) {
  fmt::print("{}", command.text);
  return EXIT_SUCCESS;
}

int Run(const ServeCommand& command, const StopSignals& signals) {
  FitAllocatorTo(command.server.memory_bytes);
  Server server(command.server);
  while (signals.Wait() == SIGHUP) server.ReloadTls();
  spdlog::info("stopping");
  return EXIT_SUCCESS;
}

int Run(const DemoCommand& command, const StopSignals& signals) {
  FitAllocatorTo(command.server.memory_bytes);
  RunDemo(command, signals);
  return EXIT_SUCCESS;
}

int Run(const SqlCommand& command, const StopSignals& signals) { return RunSql(command, signals); }

void SetUpLog() {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("freshet"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
}

}  // namespace
}  // namespace freshet

int main(int argc, char** argv) {
  try {
    const freshet::StopSignals signals;
    freshet::SetUpLog();
    return std::visit([&](const auto& command) { return freshet::Run(command, signals); },
                      freshet::ParseCommandLine(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "freshet: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
