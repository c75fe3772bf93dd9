// Takes text apart at its marks, as the functions on URLs do.
#pragma once

#include <optional>
#include <string_view>

namespace freshet {

// Cuts `text` at the first `mark`, and gives what followed that.
inline std::optional<std::string_view> CutAt(std::string_view& text, char mark) {
  const size_t at = text.find(mark);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = text.substr(at + 1);
  text = text.substr(0, at);
  return rest;
}

}  // namespace freshet
