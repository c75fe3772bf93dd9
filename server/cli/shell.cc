#include "server/cli/shell.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "server/cli/line_editor.h"
#include "server/cli/script_runner.h"
#include "sql/parser/dialect_switch.h"
#include "sql/parser/hide_secrets.h"

namespace freshet {
namespace {

constexpr std::chrono::milliseconds kShellSignalPoll{10};

// An interrupt that comes so long after one that the server has not answered ends the shell.
constexpr std::chrono::seconds kInterruptPatience{3};

std::string HistoryPath() {
  if (const char* chosen = std::getenv("FRESHET_HISTORY")) return chosen;
  const char* home = std::getenv("HOME");
  return home != nullptr ? fmt::format("{}/.freshet_history", home) : "";
}

bool AsksToLeave(const std::string& text) {
  const std::string word =
      absl::AsciiStrToLower(absl::StripSuffix(absl::StripAsciiWhitespace(text), ";"));
  return word == "exit" || word == "quit" || word == "\\q";
}

class Shell {
 public:
  Shell(const SqlCommand& command, const StopSignals& signals)
      : signals_(signals), editor_(HistoryPath(), signals) {
    const std::jthread watcher = WatchSignals([this] { stopping_.Cancel(); });
    runner_.emplace(command, stopping_);
  }

  int Run() {
    PrintOutput("A statement ends with a semicolon. Ctrl-C cancels one, and Ctrl-D leaves.\n");
    while (const std::optional<std::string> text = ReadInput()) {
      editor_.Remember(*text, /*is_stored=*/HideSecrets(*text) == *text);
      Send(*text);
      if (stopping_.cancelled() || !runner().client().is_usable()) return EXIT_FAILURE;
    }
    if (runner().client().is_in_transaction())
      fmt::print(stderr, "WARNING: the transaction has no COMMIT, so it is rolled back\n");
    return EXIT_SUCCESS;
  }

 private:
  ScriptRunner& runner() { return runner_.value(); }

  std::string Prompt(bool goes_on) {
    const SqlDialect dialect = runner().dialect();
    std::string name(dialect == SqlDialect::kPostgres ? "freshet" : DialectName(dialect));
    if (runner().client().is_in_transaction()) name += '*';
    return (goes_on ? std::string(name.size(), '.') : name) + "> ";
  }

  // Whole statements, or nothing once the user leaves.
  std::optional<std::string> ReadInput() {
    for (std::string text;;) {
      const LineEditor::Outcome outcome = editor_.Read(Prompt(!text.empty()), text);
      if (outcome != LineEditor::Outcome::kLine) PrintOutput("\n");
      if (outcome == LineEditor::Outcome::kEnded || AsksToLeave(text)) return std::nullopt;
      if (outcome == LineEditor::Outcome::kInterrupted ||
          absl::StripAsciiWhitespace(text).empty()) {
        text.clear();
      } else if (!IsUnfinished(text, runner().dialect())) {
        return std::string(absl::StripTrailingAsciiWhitespace(text));
      }
    }
  }

  void Send(const std::string& text) {
    std::optional<std::chrono::steady_clock::time_point> interrupted_at;
    const std::jthread watcher = WatchSignals([&] {
      const auto now = std::chrono::steady_clock::now();
      if (!interrupted_at) interrupted_at = now;
      if (now - *interrupted_at >= kInterruptPatience) stopping_.Cancel();
      runner().client().Interrupt();
    });
    runner().Run(ScriptText("input", text));
  }

  // The other signals end the session.
  template <typename Callback>
  std::jthread WatchSignals(Callback on_interrupt) {
    return std::jthread([this, on_interrupt](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const int received = signals_.Wait(kShellSignalPoll);
        if (received == SIGINT) {
          on_interrupt();
        } else if (received != 0) {
          stopping_.Cancel();
        }
      }
    });
  }

  const StopSignals& signals_;
  LineEditor editor_;
  CancelToken stopping_;
  std::optional<ScriptRunner> runner_;
};

}  // namespace

int RunShell(const SqlCommand& command, const StopSignals& signals) {
  return Shell(command, signals).Run();
}

}  // namespace freshet
