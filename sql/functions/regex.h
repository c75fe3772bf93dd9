// PostgreSQL's regular expressions, run by RE2 in time that is linear in the text.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

namespace freshet {

// Holds its latest match, so it serves one thread.
class Regex {
 public:
  // Compiles a pattern once for each thread, and lasts until the next call. See regex_syntax.h.
  static const Regex& Of(std::string_view pattern, std::string_view flags);

  // The flags, a slash and the pattern.
  explicit Regex(std::string_view source);
  ~Regex();

  size_t group_count() const;

  bool Matches(std::string_view text) const;

  // Finds the first match from the byte `start` on.
  bool Find(std::string_view text, size_t start) const;

  // Of the latest match, within its text. Group 0 is all of it; one that took no part is nothing.
  std::optional<std::string_view> Group(size_t number) const;
  std::string_view Match() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
