// Rewrites PostgreSQL's regular expressions in the syntax of RE2. As under the C collation, only
// ASCII characters have a letter case or belong to a class such as \w.
#pragma once

#include <string>
#include <string_view>

namespace freshet {

struct TranslatedRegex {
  std::string text;

  // PostgreSQL takes the longest match, unless the first quantifier is like *?.
  bool prefers_shortest = false;

  // RE2 also finds \Y between the bytes of a character.
  bool can_split_character = false;
};

// `flags` are letters of kRegexFlags. Throws 2201B for a wrong pattern, and 0A000 for one that RE2
// cannot run.
TranslatedRegex TranslateRegex(std::string_view pattern, std::string_view flags);

inline constexpr std::string_view kRegexFlags = "bceimnpqstwx";

[[noreturn]] void ThrowRegexTooComplex();

}  // namespace freshet
