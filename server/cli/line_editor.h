// Reads lines from a terminal, with editing and a history.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "server/cli/stop_signals.h"

namespace freshet {

class LineEditor {
 public:
  enum class Outcome : uint8_t { kLine, kInterrupted, kEnded };

  // An empty path keeps no history between runs. `signals` outlives this.
  LineEditor(std::string history_path, const StopSignals& signals);
  ~LineEditor();

  // Appends the line, with its line break, to `text`.
  Outcome Read(std::string prompt, std::string& text);

  // One that is not stored can be recalled only in this run.
  void Remember(const std::string& entry, bool is_stored);

 private:
  struct Impl;  // Keeps libedit's header in line_editor.cc.
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
