// The text of a script, and how a place in it is named.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "sql/types/cancel_token.h"

namespace freshet {

class ScriptText {
 public:
  // Drops a byte order mark. Throws unless the rest is UTF-8.
  ScriptText(std::string name, std::string text);

  static ScriptText Read(const std::string& path, const CancelToken& cancel);  // "-" is stdin.

  std::string_view text() const { return text_; }

  // "name:line:column" of a byte. Both count from 1, and the column counts characters.
  std::string Place(size_t position) const;

 private:
  std::string name_;
  std::string text_;
};

}  // namespace freshet
