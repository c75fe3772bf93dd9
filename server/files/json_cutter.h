// Cuts the objects out of JSON that is not one a line: an array of them, or one after another in
// any layout. It only follows brackets and strings, and leaves the rest of the syntax to the
// decoder.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace freshet {

class JsonCutter {
 public:
  // Takes the next value off the front of `bytes`. If it is not all there, call again with what is
  // left of them and more; they are not scanned twice.
  std::optional<std::string_view> Next(std::string_view& bytes);

  uint64_t first_line() const { return first_line_; }  // Of the last value that was begun.

 private:
  void CountLine(char byte);
  bool Closes(char byte);

  uint64_t line_ = 1;
  uint64_t first_line_ = 1;
  char previous_ = 0;

  // Of the value at hand.
  size_t scanned_ = 0;
  size_t depth_ = 0;
  bool in_string_ = false;
  bool is_escaped_ = false;
};

}  // namespace freshet
