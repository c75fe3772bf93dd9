// Java's regular expressions, run by PCRE2, which backtracks in the same order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

namespace freshet {

// A search that backtracks more often than this throws 54000.
inline constexpr uint32_t kMaxRegexSteps = 10'000'000;

// Holds its latest match, so it serves one thread. Kernels keep these with compiled.h.
class JavaRegex {
 public:
  // Throws 0A000 for what only Java can run. A pattern that is wrong there too is not is_valid.
  explicit JavaRegex(std::string_view pattern);
  ~JavaRegex();

  bool is_valid() const;
  size_t group_count() const;

  // The first match, and then each one after the latest, in the same text.
  bool Find(std::string_view text) const;
  bool FindNext() const;

  // Of the latest match, within its text. Group 0 is all of it; one that took no part is nothing.
  std::optional<std::string_view> Group(size_t number) const;
  std::string_view Match() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
