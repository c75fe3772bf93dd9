#include "server/cli/script_text.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "sql/types/utf8.h"

namespace freshet {
namespace {

constexpr size_t kMaxScriptBytes = size_t{1} << 30;
constexpr int kInputPollMillis = 100;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

SqlError CannotReadScript(std::string_view name, std::string_view cause) {
  return {SqlState::kIoError, fmt::format("could not read \"{}\": {}", name, cause)};
}

// A pipe or a terminal may stay silent for ever, and signals are blocked.
std::string ReadToEnd(int descriptor, std::string_view name, const CancelToken& cancel) {
  std::string text;
  std::array<char, size_t{64} << 10> buffer{};
  for (;;) {
    cancel.ThrowIfCancelled();
    pollfd input{.fd = descriptor, .events = POLLIN};
    if (poll(&input, 1, kInputPollMillis) == 0) continue;
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count < 0) throw CannotReadScript(name, std::generic_category().message(errno));
    if (count == 0) return text;
    text.append(buffer.data(), static_cast<size_t>(count));
    if (text.size() > kMaxScriptBytes) throw CannotReadScript(name, "it is larger than 1 GiB");
  }
}

}  // namespace

ScriptText::ScriptText(std::string name, std::string text)
    : name_(std::move(name)), text_(std::move(text)) {
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF"))
    throw CannotReadScript(name_, "it is in UTF-16; save it as UTF-8");
  if (text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
  size_t line = 1;
  for (std::string_view rest = text_; !rest.empty(); ++line) {
    const size_t length = std::min(rest.find('\n'), rest.size() - 1) + 1;
    if (!IsValidText(rest.substr(0, length)))
      throw CannotReadScript(name_, fmt::format("line {} is not UTF-8 text", line));
    rest.remove_prefix(length);
  }
}

ScriptText ScriptText::Read(const std::string& path, const CancelToken& cancel) {
  if (path == "-") return {"stdin", ReadToEnd(STDIN_FILENO, "stdin", cancel)};
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw CannotReadScript(path, std::generic_category().message(errno));
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  return {path, ReadToEnd(descriptor, path, cancel)};
}

std::string ScriptText::Place(size_t position) const {
  const std::string_view before = text().substr(0, position);
  const std::string_view on_its_line = before.substr(before.rfind('\n') + 1);
  return fmt::format("{}:{}:{}", name_, std::ranges::count(before, '\n') + 1,
                     CountCharacters(on_its_line) + 1);
}

}  // namespace freshet
