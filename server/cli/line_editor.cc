#include "server/cli/line_editor.h"

#include <fmt/core.h>
#include <histedit.h>

#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <new>
#include <utility>

namespace freshet {
namespace {

constexpr int kHistoryEntries = 1000;

class EnteredLines {
 public:
  explicit EnteredLines(const std::string& path) {
    if (!history_) throw std::bad_alloc();
    Do(H_SETSIZE, kHistoryEntries);
    Do(H_SETUNIQUE, 1);
    if (!path.empty()) Do(H_LOAD, path.c_str());
  }

  template <typename Argument>
  bool Do(int operation, Argument argument) {
    HistEvent event{};
    return history(history_.get(), &event, operation, argument) >= 0;
  }

  auto* get() const { return history_.get(); }

 private:
  std::unique_ptr<::History, void (*)(::History*)> history_{history_init(), history_end};
};

// So that SIGINT ends the wait for a key, and not the process.
void CatchInterrupts() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) {};
  sigaction(SIGINT, &action, nullptr);
}

}  // namespace

struct LineEditor::Impl {
  static char* PromptOf(EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return static_cast<Impl*>(self)->prompt.data();
  }

  std::string history_path;
  const StopSignals& signals;
  EnteredLines entered{history_path};
  std::string prompt;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor{el_init("freshet", stdin, stdout, stderr),
                                                        el_end};
};

LineEditor::LineEditor(std::string history_path, const StopSignals& signals) {
  // In the C locale libedit would drop every character outside ASCII.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  CatchInterrupts();
  impl_ = std::make_unique<Impl>(std::move(history_path), signals);
  EditLine* editor = impl_->editor.get();
  if (editor == nullptr) throw std::bad_alloc();
  el_set(editor, EL_CLIENTDATA, impl_.get());
  el_set(editor, EL_PROMPT, Impl::PromptOf);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, impl_->entered.get());
  el_set(editor, EL_BIND, "^I", "ed-insert", nullptr);  // A pasted tab still parts two words.
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_source(editor, nullptr);
}

LineEditor::~LineEditor() = default;

LineEditor::Outcome LineEditor::Read(std::string prompt, std::string& text) {
  impl_->prompt = std::move(prompt);
  impl_->signals.LetThrough(true);
  int count = 0;
  const char* line = el_gets(impl_->editor.get(), &count);
  const bool is_interrupted = count < 0 && errno == EINTR;
  impl_->signals.LetThrough(false);
  if (line == nullptr) return is_interrupted ? Outcome::kInterrupted : Outcome::kEnded;
  text += line;
  return Outcome::kLine;
}

// The file is read again first, since other shells may have added to it.
void LineEditor::Remember(const std::string& entry, bool is_stored) {
  impl_->entered.Do(H_ENTER, entry.c_str());
  std::string& path = impl_->history_path;
  if (!is_stored || path.empty()) return;
  EnteredLines stored(path);
  stored.Do(H_ENTER, entry.c_str());
  if (stored.Do(H_SAVE, path.c_str())) return;
  fmt::print(stderr, "WARNING: could not write the history to \"{}\"\n", std::exchange(path, {}));
}

}  // namespace freshet
