#include "server/files/json_cutter.h"

#include <utility>

namespace freshet {

std::optional<std::string_view> JsonCutter::Next(std::string_view& bytes) {
  constexpr std::string_view kBetweenValues = " \t\r\n,[]";
  if (scanned_ == 0) {
    for (; !bytes.empty() && kBetweenValues.find(bytes.front()) != std::string_view::npos;
         bytes.remove_prefix(1))
      CountLine(bytes.front());
    first_line_ = line_;
  }
  while (scanned_ < bytes.size()) {
    const char byte = bytes[scanned_++];
    CountLine(byte);
    if (!Closes(byte)) continue;
    const std::string_view value = bytes.substr(0, std::exchange(scanned_, 0));
    bytes.remove_prefix(value.size());
    return value;
  }
  return std::nullopt;
}

void JsonCutter::CountLine(char byte) {
  if (byte == '\r' || (byte == '\n' && previous_ != '\r')) ++line_;
  previous_ = byte;
}

// No valid string holds a line break, so a stray quote misleads no further than that.
bool JsonCutter::Closes(char byte) {
  const bool was_escaped = std::exchange(is_escaped_, false);
  if (byte == '\n' || byte == '\r') {
    in_string_ = false;
    return depth_ == 0;
  }
  if (was_escaped) return false;
  if (byte == '"') in_string_ = !in_string_;
  if (in_string_) {
    is_escaped_ = byte == '\\';
    return false;
  }
  if (byte == '{') ++depth_;
  if (byte == '}' && depth_ > 0) return --depth_ == 0;
  return depth_ == 0 && (byte == ',' || byte == ']');
}

}  // namespace freshet
