#include "server/cli/sql_command.h"

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <thread>
#include <vector>

#include "server/cli/script_runner.h"
#include "server/cli/script_text.h"
#include "server/cli/shell.h"

namespace freshet {
namespace {

constexpr int kStatementFailed = 3;  // As psql's.
constexpr int kSignalled = 130;
constexpr std::chrono::milliseconds kSignalPoll{20};

bool RunScripts(const SqlCommand& command, const CancelToken& cancel) {
  // All are read first, so that a mistyped path runs nothing.
  std::vector<ScriptText> scripts;
  scripts.reserve(command.inputs.size());
  for (const SqlCommand::Input& input : command.inputs) {
    scripts.push_back(input.is_file ? ScriptText::Read(input.text, cancel)
                                    : ScriptText("command", input.text));
  }
  if (scripts.empty()) scripts.push_back(ScriptText::Read("-", cancel));
  ScriptRunner runner(command, cancel);
  for (const ScriptText& script : scripts) {
    if (!runner.Run(script)) return false;
  }
  return runner.Finish();
}

}  // namespace

int RunSql(const SqlCommand& command, const StopSignals& signals) {
  if (command.inputs.empty() && isatty(STDIN_FILENO) != 0) return RunShell(command, signals);
  CancelToken cancel;
  const std::jthread watcher([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (signals.WaitFor(kSignalPoll)) cancel.Cancel();
    }
  });
  if (RunScripts(command, cancel)) return EXIT_SUCCESS;
  return cancel.cancelled() ? kSignalled : kStatementFailed;
}

}  // namespace freshet
